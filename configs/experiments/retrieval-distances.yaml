title: Distances, by dimensions (E-LargeVis paper, table 4)
job: retrieval
seeds: 5
settings: {data.test_fraction: 0.2}
against: Euclidean
rows:
  Euclidean: {distance: euclidean}
  City block: {distance: cityblock}
  Chebyshev: {distance: chebyshev}
  Cosine: {distance: cosine}
  Correlation: {distance: correlation}
  Spearman: {distance: spearman}
columns:
  16: {reducer.n_components: 16}
  32: {reducer.n_components: 32}
  64: {reducer.n_components: 64}
  128: {reducer.n_components: 128}
  256: {reducer.n_components: 256}
