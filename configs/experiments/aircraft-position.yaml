title: Where the non-local block sits (NLFFNet paper, table 2)
job: aircraft
seeds: 3
settings: {data.test_fraction: 0.4}
against: none
rows:
  none: {classifier.model.network.non_local: none}
  stage1: {classifier.model.network.non_local: stage1}
  stage2: {classifier.model.network.non_local: stage2}
  stage3: {classifier.model.network.non_local: stage3}
  stage4: {classifier.model.network.non_local: stage4}
  stage5: {classifier.model.network.non_local: stage5}
