# Five points from a ResNet-18 whose stages are summed at stride 4.
model:
  class_path: skyprint.lightning_modules.KeypointDetector
  init_args:
    network: {backbone: resnet18.a1_in1k, size: 128, head: pyramid, width: 64, refine: true}
    weights: pretrained
    loss: softmax
    sigma: 0.75
    optimization: {optimizer: adamw, lr: 0.002, trunk_lr: 0.002}
data:
  class_path: skyprint.datamodules.KeypointDataModule
  init_args:
    batch_size: 16
    steps_per_epoch: 100
    val_fraction: 0.1
    upright: 0.45
    augment: {rotate: 180, scale: [0.55, 1.2], shift: 0.06, colour: 0.3, blur: 0.2}
trainer:
  max_epochs: 10
  callbacks:
    - class_path: skyprint.callbacks.KeypointPreview
    - class_path: skyprint.callbacks.ExportNetwork
