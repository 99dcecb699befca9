# The first two stages of SE-ResNet50 from a random start: seconds, and no download.
model:
  class_path: skyprint.lightning_modules.RetrievalBackbone
  init_args:
    network: {backbone: se/resnet50, size: 64, max_stride: 8}
    weights: random
    optimization: {lr: 0.003, trunk_lr: 0.003}
data:
  class_path: skyprint.datamodules.SceneDataModule
  init_args:
    steps_per_epoch: 15
trainer:
  max_epochs: 2
  callbacks:
    - class_path: skyprint.callbacks.ExportNetwork
reducer:
  class_path: skyprint.callbacks.FitReducer
  init_args: {n_components: 64, guided: true}
