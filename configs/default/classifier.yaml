# NLFFNet on a ResNet-18 cut after stage 3, with the whole aircraft as a sixth branch.
model:
  class_path: skyprint.lightning_modules.NLFFNetClassifier
  init_args:
    network: {backbone: resnet18.a1_in1k, size: 128, non_local: stage2, parts: true, whole: true}
    weights: pretrained
    loss: cross_entropy
    label_smoothing: 0.1
    optimization: {optimizer: adamw, lr: 0.001, trunk_lr: 0.001}
data:
  class_path: skyprint.datamodules.AircraftDataModule
  init_args:
    batch_size: 16
    steps_per_epoch: 100
    val_fraction: 0.1
    point_jitter: 0.015
    augment: {rotate: 5, scale: [0.85, 1.12], shift: 0.04, colour: 0.5, blur: 0.35}
trainer:
  max_epochs: 6
  callbacks:
    - class_path: skyprint.callbacks.ConfusionPreview
    - class_path: skyprint.callbacks.ExportNetwork
