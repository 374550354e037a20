"""Series and labels in their checked forms."""
