title: Backbones, unreduced and by dimensions (E-LargeVis paper, table 2 and figure 10)
job: retrieval
seeds: 5
settings: {data.test_fraction: 0.2}
against: SE-ResNet50
rows:
  AlexNet: {model.network.backbone: torchvision/alexnet}
  VGG-16: {model.network.backbone: vgg16.tv_in1k}
  GoogLeNet: {model.network.backbone: torchvision/googlenet}
  ResNet50: {model.network.backbone: resnet50.a1_in1k}
  SE-ResNet50: {}
columns:
  16: {reducer.n_components: 16}
  32: {reducer.n_components: 32}
  64: {reducer.n_components: 64}
  128: {reducer.n_components: 128}
  256: {reducer.n_components: 256}
  unreduced: {method: none}
