"""Pictures, with matplotlib: the extra [plot]."""
