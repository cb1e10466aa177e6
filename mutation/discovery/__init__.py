"""Turns the configuration into a catalog. It imports the compiler, so it runs in a test process."""
