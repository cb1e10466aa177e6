"""`passcov init`: proposes a configuration for a project that has none.

This package writes `[[passes]]` entries, and `discovery/` says what they find, just as it does for entries that a
person wrote. For a compiler in Python, `proposal.propose` takes these steps:

1. `survey` reads the source into an `index`, and `ranking` says which tests to start with.
2. `sampling` has the `watcher` run tests under the tracer of `in_test_process/`, which gives `observations`.
3. `steps` sums the calls up, `roles` and `groups` sort them, and `selection` tells the passes from all else.
4. `findings` widens from those to their `families/` and `siblings`, finds the `pipelines`, accounts for their
   `other_steps`, and drops mere `wrappers`. Where no test showed a pass, `unwatched` goes by names.
5. `first_draft` joins the entries with a preset's into a `Draft`, and `check` drops what cannot be found.
6. `sightings` says how sure each pass is, and `choice_of_tests` chooses the `tests`.
"""
