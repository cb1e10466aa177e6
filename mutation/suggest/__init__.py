"""`passcov suggest`: writes a test that catches a pass."""
