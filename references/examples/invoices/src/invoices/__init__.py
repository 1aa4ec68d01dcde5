"""A small library with three reported bugs, for trying `bug-hunter fix`."""
