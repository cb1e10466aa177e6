"""The probes inside the compiler. They run in every process of a trial, on the standard library alone."""
