title: The map to the layout, by dimensions (E-LargeVis paper, table 3)
job: retrieval
seeds: 5
settings: {data.test_fraction: 0.2}
against: SVR
rows:
  Ridge: {reducer.regressor: ridge}
  Lasso: {reducer.regressor: lasso}
  SVR: {reducer.regressor: svr}
columns:
  16: {reducer.n_components: 16}
  32: {reducer.n_components: 32}
  64: {reducer.n_components: 64}
  128: {reducer.n_components: 128}
  256: {reducer.n_components: 256}
