"""What crosses from one process to another."""

DISMISSED = b"!"  # to a reaper, from a passcov that lives on and will clean up by itself
# In `.passcov/`. Its lines are the times at which reapers ended a killed command's tests.
ENDED_FILE = "snapshot/ended"
