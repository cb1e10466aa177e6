"""The reference: a pass edited out of the source, and the plain test command run on that text.

It takes the passes' places from discovery, and nothing from the probes, the workers' loop or the deciding.
"""
