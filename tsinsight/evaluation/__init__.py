"""Methods are compared over datasets here, and their results are stored, ranked and tested."""
