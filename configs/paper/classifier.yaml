# NLFFNet as published: VGG19 to conv5_4, the non-local block after conv2_2, five parts, GHM-C.
model:
  class_path: skyprint.lightning_modules.NLFFNetClassifier
  init_args:
    network:
      backbone: vgg19.tv_in1k
      size: 224
      posture: nose_fuselage
      non_local: stage2
      scaled_attention: false
      parts: true
      whole: false
      part_width: 512
      combined_width: 1024
      dropout: 0
      mirror_average: false
    weights: pretrained
    loss: ghm
    ghm_bins: 20
    optimization: {optimizer: sgd, lr: 0.005, trunk_lr: 0.0005, weight_decay: 0.0005, schedule: cyclic}
data:
  class_path: skyprint.datamodules.AircraftDataModule
  init_args:
    batch_size: 32
    steps_per_epoch: 100
    test_fraction: 0.4
    point_jitter: 0.015
    augment: {mirror: 0.5, shift: 0.05}
trainer:
  max_epochs: 40
  callbacks:
    - class_path: skyprint.callbacks.ConfusionPreview
    - class_path: skyprint.callbacks.ExportNetwork
