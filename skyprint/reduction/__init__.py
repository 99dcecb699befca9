"""LargeVis and its out-of-sample map: NumPy in, NumPy out."""
