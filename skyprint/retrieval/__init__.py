"""From a scene to a vector, and from a vector to its neighbours."""
