"""A fitted model leaves the process as a model file or a C header."""
