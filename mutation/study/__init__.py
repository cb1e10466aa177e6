"""Decides which trials to run and what follows from them.

`observations`, `noops`, `planning` and `verdicts` are pure. The rest drive a lab with them.
"""
