"""The process in which `init` watches the tests. It imports only the standard library and pytest.

`plugin` runs the tests that it is asked for, `tracer` records their calls, `values` tells what a call did with an
argument, and `outside` stops a test that reaches for a server or a device.
"""
