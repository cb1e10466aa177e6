"""Every decision, as synchronous functions over frozen data. Nothing here starts a process or reads a file."""
