"""Clustering groups series without labels."""
