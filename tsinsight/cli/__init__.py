"""The commands are thin shells over the API. They import it only when they run, so that help is quick."""
