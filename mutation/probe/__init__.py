"""What runs inside the test process. It imports only the standard library and the test runner."""
