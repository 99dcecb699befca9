title: The classifier's loss (NLFFNet paper, table 3)
job: aircraft
seeds: 3
settings: {data.test_fraction: 0.4}
against: Cross-entropy
rows:
  Cross-entropy:
    <<: &plain {classifier.model.label_smoothing: 0}  # smoothing would change what counts as a hard example
    classifier.model.loss: cross_entropy
  Focal, gamma 1: {<<: *plain, classifier.model.loss: focal, classifier.model.focal_gamma: 1}
  Focal, gamma 2: {<<: *plain, classifier.model.loss: focal, classifier.model.focal_gamma: 2}
  GHM-C: {<<: *plain, classifier.model.loss: ghm}
  Smoothed cross-entropy: {classifier.model.loss: cross_entropy, classifier.model.label_smoothing: 0.1}
