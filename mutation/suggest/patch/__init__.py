"""Closes gaps by adding to the tests that exist, and needs no configuration for it."""
