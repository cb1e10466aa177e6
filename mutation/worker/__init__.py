"""One test process, whatever its runner."""
