"""A file per command. They import the rest only when they run, so that help is quick."""
