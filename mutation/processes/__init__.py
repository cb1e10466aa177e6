"""The `Executor` of real processes: starts them, holds them to their limits, and ends them.

`guarded_pool` takes each trial through `guard/` to `pool`, which finds it a process: a fork of a server, or a fresh
`process`. `follow` sends the order over a `connection` and gathers the outcomes, while a `supervisor` watches the
limits. The `journal` records the trial, and the `workspace` holds its folders.
"""
