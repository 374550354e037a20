"""A file per self-describing format."""
