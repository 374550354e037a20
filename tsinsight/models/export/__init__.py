"""A fitted model as one C header. The code is in the templates of c/; docs/device.md describes the result."""
