"""What crosses from one process to another."""

DISMISSED = b"!"  # to a reaper, from a passcov that lives on and will clean up by itself
