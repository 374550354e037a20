"""The machinery that several selectors share."""
