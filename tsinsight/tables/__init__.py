"""Tables become plain text, Markdown, CSV or LaTeX."""
