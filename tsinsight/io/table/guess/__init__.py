"""Every guess about a table. Each fills in only what the options leave open, and none reads the values."""
