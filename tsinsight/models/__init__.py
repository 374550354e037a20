"""Fitted models outside the process."""
