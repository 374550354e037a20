"""Tables: text, sheets and frames. `guess` decides on a `Layout`; `wide` and `long` follow it."""
