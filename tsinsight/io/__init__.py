"""Series, labels, distance matrices and datasets, to and from files."""
