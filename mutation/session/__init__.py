"""Connects the engine to real processes and to the project's files. Commands and the API come through here."""
