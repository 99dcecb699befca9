# E-LargeVis as published: all of an ImageNet SE-ResNet50 fine-tuned by SGD, then unguided LargeVis and SVR.
model:
  class_path: skyprint.lightning_modules.RetrievalBackbone
  init_args:
    network: {backbone: seresnet50.a1_in1k, size: 224, max_stride: 32, stages: 1, standardise: false}
    weights: pretrained
    optimization: {optimizer: sgd, lr: 0.01, trunk_lr: 0.01, weight_decay: 0.0001, schedule: constant}
data:
  class_path: skyprint.datamodules.SceneDataModule
  init_args:
    batch_size: 16
    val_fraction: 0.1
    test_fraction: 0.2
    augment: {diagonals: true}
trainer:
  max_epochs: 50
  callbacks:
    - class_path: skyprint.callbacks.ExportNetwork
reducer:
  class_path: skyprint.callbacks.FitReducer
  init_args: {n_components: 64, guided: false, variants: 0, int8: false}
