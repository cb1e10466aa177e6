"""Which tests catch each optimization pass?

PYTEST_DONT_REWRITE
"""
