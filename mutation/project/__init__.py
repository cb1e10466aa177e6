"""The user's files: the lock, git, the modules, and what was stored by the last run."""
