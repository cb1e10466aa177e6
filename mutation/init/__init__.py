"""`passcov init`: proposes a configuration for a project that has none.

Nothing here finds a pass. This package writes `[[passes]]` entries, and `discovery/` says what they find, just as it
does for entries that a person wrote. `proposal.propose` takes these steps:

1. `index` reads the source, and the `proposers` suggest entries for what looks like passes.
2. `first_draft` joins those entries with a preset's, and with the `pipelines`, into a `Draft`.
3. `check` has the draft's passes found, and drops what cannot be.
4. `test_files` chooses the tests, `sample` runs a few of them, and `correct` mends the draft by what they showed.
"""
