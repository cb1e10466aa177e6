"""Says why a pass is caught or is not, and writes a test that catches it."""
