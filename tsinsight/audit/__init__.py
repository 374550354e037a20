"""The audit finds the series that should not be in a dataset: wrong labels, copies, leaks and outliers."""
