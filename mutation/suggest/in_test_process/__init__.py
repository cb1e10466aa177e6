"""The parts of `suggest` that run in a test process, and so import only the standard library and pytest.

- `plugin` is loaded into each session of an edited suite, and follows its `instructions`.
- `observe` runs at the end of a test, and sends back the `readings` of what the test holds.
- `capture` takes the inputs on which a pass fires, and `rebuild` writes them as code.
- `search` tries `inputs` by several `recipes`, and has `compare` run each with the pass on and off.

All of them write Python through `codegen`, and make their guessed calls `confined`. passcov's own process imports some
of these modules too, for the data that they send and for `codegen`.
"""
