# For GPUs: the default detector with a ResNet-50, a larger input and a longer schedule.
model:
  class_path: skyprint.lightning_modules.KeypointDetector
  init_args:
    network: {backbone: resnet50.a1_in1k, size: 224, head: pyramid, width: 128, refine: true}
    weights: pretrained
    loss: softmax
    sigma: 1.25
    optimization: {optimizer: adamw, lr: 0.002, trunk_lr: 0.001}
data:
  class_path: skyprint.datamodules.KeypointDataModule
  init_args:
    batch_size: 64
    steps_per_epoch: 200
    val_fraction: 0.1
    upright: 0.45
    augment: {rotate: 180, scale: [0.55, 1.2], shift: 0.06, colour: 0.3, blur: 0.2}
trainer:
  max_epochs: 20
  callbacks:
    - class_path: skyprint.callbacks.KeypointPreview
    - class_path: skyprint.callbacks.ExportNetwork
