"""Classifying by the parts of the prototypes. docs/parts.md explains the recipe."""
