"""The features that docs/reference/parts.md defines, in float32, with one series per SIMD lane."""
