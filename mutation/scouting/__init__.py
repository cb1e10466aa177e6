"""Finds a project's passes from its source, for `passcov init`.

layout → index → findings (from families, registries and sequences) → draft → checking
"""
