"""One reader, and at times a writer, for each kind of file."""
