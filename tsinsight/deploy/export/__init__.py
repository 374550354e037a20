"""A fitted model as the C header of docs/reference/c-header.md. The code is in the templates of c/."""
