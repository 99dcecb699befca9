# A tiny network from a random start: seconds, and no download.
model:
  class_path: skyprint.lightning_modules.NLFFNetClassifier
  init_args:
    network: {backbone: test_resnet, size: 64, part_width: 16, combined_width: 32}
    weights: random
    optimization: {lr: 0.002, trunk_lr: 0.005}
data:
  class_path: skyprint.datamodules.AircraftDataModule
  init_args:
    steps_per_epoch: 60
trainer:
  max_epochs: 2
  callbacks:
    - class_path: skyprint.callbacks.ConfusionPreview
    - class_path: skyprint.callbacks.ExportNetwork
