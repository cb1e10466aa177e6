"""What crosses from one process to another."""

DISMISSED = b"!"  # to a reaper, from a passcov that lives on and will clean up by itself
# In `.passcov/`. Its lines are the times at which reapers ended a killed command's tests.
ENDED_FILE = "snapshot/ended"
OLD_BUILD_VARIABLE = "PASSCOV_OLD_BUILD"  # in a test process: the folder that `--old-build` names
TEST_FILES_ATTRIBUTE = "passcov_test_files"  # of a lit configuration: the paths of its tests that are to run
STAND_IN_PREFIX = "passcov-stand-in-"  # of a folder with a script that passcov has put in a tool's place
HIDDEN_STORE = "hidden"  # in a temporary folder: where the use of hidden files is sent
