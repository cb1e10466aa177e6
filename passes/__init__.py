"""The passes of the reference tensor compiler, one to a file. `pipeline` runs them in order."""
