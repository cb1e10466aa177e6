"""Turns results into something to read. Nothing here runs a test."""
