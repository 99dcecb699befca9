title: The classifier's loss (NLFFNet paper, table 3)
job: aircraft
seeds: 3
settings: {data.test_fraction: 0.4}
rows:
  Cross-entropy: {classifier.model.loss: cross_entropy}
  Focal, gamma 1: {classifier.model.loss: focal, classifier.model.focal_gamma: 1}
  Focal, gamma 2: {classifier.model.loss: focal, classifier.model.focal_gamma: 2}
  GHM-C: {classifier.model.loss: ghm}
