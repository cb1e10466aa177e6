"""The reference for passcov's verdicts: a pass is edited out of the source, and the plain test command runs on that.

It takes the passes' places from discovery, and nothing from the probes, the runners' drivers or `decide/`.
"""
