title: E-LargeVis by dimensions (E-LargeVis paper, figure 10)
job: retrieval
seeds: 5
settings: {data.test_fraction: 0.2}
against: Unguided
rows:
  Unguided: {reducer.guided: false}
  Guided: {reducer.guided: true}
columns:
  16: {reducer.n_components: 16}
  32: {reducer.n_components: 32}
  64: {reducer.n_components: 64}
  128: {reducer.n_components: 128}
  256: {reducer.n_components: 256}
