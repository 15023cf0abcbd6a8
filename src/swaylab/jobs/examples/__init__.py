"""One module an example. Its docstring's first line describes it, `STUDY` is the text of its study,
and `write_records(folder)` writes the files that the study names, the same each time."""
