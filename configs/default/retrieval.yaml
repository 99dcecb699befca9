# SE-ResNet50 cut after stage 3, started from ResNet-50 with neutral gates; then label-guided LargeVis and SVR.
model:
  class_path: skyprint.lightning_modules.RetrievalBackbone
  init_args:
    network: {backbone: se/resnet50.a1_in1k, size: 224, max_stride: 16, stages: 3, standardise: true}
    weights: pretrained
    freeze_statistics: true
    trained_stages: 1
    label_smoothing: 0.1
    optimization: {optimizer: adamw, lr: 0.002, trunk_lr: 0.0003}
data:
  class_path: skyprint.datamodules.SceneDataModule
  init_args:
    batch_size: 16
    steps_per_epoch: 100
    val_fraction: 0.1
    augment: {crop: 0.715, colour: 0.1}
trainer:
  max_epochs: 4
  callbacks:
    - class_path: skyprint.callbacks.ExportNetwork
reducer:
  class_path: skyprint.callbacks.FitReducer
  init_args: {n_components: 64, guided: true, include_validation: true}
