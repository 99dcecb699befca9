title: Plain networks against NLFFNet (NLFFNet paper, table 1)
job: aircraft
seeds: 3
settings: {data.test_fraction: 0.4}
against: NLFFNet
rows:
  AlexNet:
    <<: &plain
      classifier.model.network.posture: none
      classifier.model.network.parts: false
      classifier.model.network.non_local: none
      classifier.model.network.max_stride: 32
      classifier.data.augment.rotate: 180  # they see aircraft at any heading
    classifier.model.network.backbone: torchvision/alexnet
    classifier.model.optimization.trunk_lr: 0.0001  # it has no batch norm to keep a higher rate stable
  VGG19:
    <<: *plain
    classifier.model.network.backbone: vgg19.tv_in1k
    classifier.model.optimization.trunk_lr: 0.0001
  ResNet-18:
    <<: *plain
    classifier.model.network.backbone: resnet18.a1_in1k
  NLFFNet: {}
