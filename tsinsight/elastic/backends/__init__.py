"""Where distances are computed: a file per back end."""
