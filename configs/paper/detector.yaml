# The NLFFNet paper's detector: ResNet-50 and three deconvolutions, regressing Gaussian heatmaps.
model:
  class_path: skyprint.lightning_modules.KeypointDetector
  init_args:
    network: {backbone: resnet50.a1_in1k, size: 224, head: deconvolution, width: 256, refine: false}
    weights: pretrained
    loss: mse
    sigma: 2
    optimization: {optimizer: adamw, lr: 0.001, trunk_lr: 0.001, weight_decay: 0}
data:
  class_path: skyprint.datamodules.KeypointDataModule
  init_args:
    batch_size: 32
    steps_per_epoch: 100
    test_fraction: 0.4
    adaptation: {enough: 0}
    augment: {rotate: 180, scale: [0.8, 1.2], shift: 0.05}
trainer:
  max_epochs: 40
  callbacks:
    - class_path: skyprint.callbacks.KeypointPreview
    - class_path: skyprint.callbacks.ExportNetwork
