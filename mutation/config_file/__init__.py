"""Reads and checks `passcov.toml`."""
