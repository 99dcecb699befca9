# For GPUs: the default classifier with a ResNet-50, a larger input and a longer schedule.
model:
  class_path: skyprint.lightning_modules.NLFFNetClassifier
  init_args:
    network: {backbone: resnet50.a1_in1k, size: 224, non_local: stage2, part_width: 256, combined_width: 512}
    weights: pretrained
    loss: cross_entropy
    label_smoothing: 0.1
    optimization: {optimizer: adamw, lr: 0.0005, trunk_lr: 0.0005}
data:
  class_path: skyprint.datamodules.AircraftDataModule
  init_args:
    batch_size: 64
    steps_per_epoch: 100
    val_fraction: 0.1
    point_jitter: 0.015
    augment: {rotate: 5, scale: [0.85, 1.12], shift: 0.04, colour: 0.5, blur: 0.35}
trainer:
  max_epochs: 20
  callbacks:
    - class_path: skyprint.callbacks.ConfusionPreview
    - class_path: skyprint.callbacks.ExportNetwork
