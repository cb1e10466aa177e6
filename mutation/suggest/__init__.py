"""`passcov suggest`: writes the check or the test that catches a pass.

`suggestion` finds the `gaps`, and has each of the `proposers` offer additions for them. `closing` takes those through
the `proof`, which runs them in an `edited_suite`. `also_caught` finds what else they catch, the `writer` puts them
out, and `text` has the remarks that go with them. Only what is in `in_test_process` runs beside the user's code.
"""
