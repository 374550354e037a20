"""The parts describe a series by features, in float32, with one series per SIMD lane. They need no labels."""
