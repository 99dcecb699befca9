title: Reducers, by dimensions (E-LargeVis paper, table 5)
job: retrieval
seeds: 5
settings: {data.test_fraction: 0.2}
against: E-LargeVis
rows:
  No reduction: {method: none}
  PCA: {method: pca}
  LPP: {method: lpp}
  LLE: {method: lle}
  UMAP: {method: umap, reducer.guided: false}
  UMAP, guided: {method: umap, reducer.guided: true}
  E-LargeVis: {method: largevis, reducer.guided: false}
  E-LargeVis, guided: {method: largevis, reducer.guided: true}
columns:
  16: {reducer.n_components: 16}
  32: {reducer.n_components: 32}
  64: {reducer.n_components: 64}
  128: {reducer.n_components: 128}
  256: {reducer.n_components: 256}
