"""The reference compiler and its tests, as installed for `passcov demo` to copy out."""
