"""A metric fits an index to a training set, and the index finds neighbours."""
