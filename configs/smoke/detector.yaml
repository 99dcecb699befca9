# A tiny network from a random start: seconds, and no download.
model:
  class_path: skyprint.lightning_modules.KeypointDetector
  init_args:
    network: {backbone: test_resnet, size: 64, width: 32, refine: true}
    weights: random
    optimization: {lr: 0.01, trunk_lr: 0.01}
data:
  class_path: skyprint.datamodules.KeypointDataModule
  init_args:
    steps_per_epoch: 250
    upright: 0.3
    adaptation: {generated: 300}
    augment: {rotate: 180, scale: [0.85, 1.25], shift: 0.04}
trainer:
  max_epochs: 2
  callbacks:
    - class_path: skyprint.callbacks.KeypointPreview
    - class_path: skyprint.callbacks.ExportNetwork
