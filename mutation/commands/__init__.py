"""One module for each command, with `EXAMPLES`, `add_arguments` and `main`. Its docstring is its help."""
