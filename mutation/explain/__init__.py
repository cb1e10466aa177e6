"""`passcov explain`: says why a pass has its verdict."""
