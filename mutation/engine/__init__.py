"""Asks `decide` what to run, and has an `Executor` run it. It holds the state and the concurrency."""
