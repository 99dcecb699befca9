title: What the non-local block and the parts add (NLFFNet paper, table 1)
job: aircraft
seeds: 3
settings: {data.test_fraction: 0.4}
against: Trunk
rows:
  Trunk: {classifier.model.network.non_local: none, classifier.model.network.parts: false}
  Trunk and non-local: {classifier.model.network.parts: false}
  Trunk and parts: {classifier.model.network.non_local: none}
  Both: {}
