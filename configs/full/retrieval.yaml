# For GPUs: all four stages of SE-ResNet50, on whole images, with the last three pooled.
model:
  class_path: skyprint.lightning_modules.RetrievalBackbone
  init_args:
    network: {backbone: se/resnet50.a1_in1k, size: 256, max_stride: 32, stages: 3, standardise: true}
    weights: pretrained
    label_smoothing: 0.1
    optimization: {optimizer: adamw, lr: 0.002, trunk_lr: 0.0003}
data:
  class_path: skyprint.datamodules.SceneDataModule
  init_args:
    batch_size: 64
    val_fraction: 0.1
    augment: {crop: 0.875, colour: 0.1}
trainer:
  max_epochs: 30
  callbacks:
    - class_path: skyprint.callbacks.ExportNetwork
reducer:
  class_path: skyprint.callbacks.FitReducer
  init_args: {n_components: 64, guided: true}
