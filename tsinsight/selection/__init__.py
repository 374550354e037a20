"""Prototype selectors, one method a file."""
