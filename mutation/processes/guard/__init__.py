"""Leaves the project as passcov found it.

Whatever runs the project's code is a step, which `guard.Guard` takes through this:

- `watcher` says at no cost whether any file was touched. Nearly always none was, and that is all.
- Otherwise the step waits until nothing else runs (`turns`), and an `inquiry` repeats it to learn who wrote.
- `settlement` decides from that what stays, and tells the user.
- `keeper` holds the snapshot, and puts files back through `displaced`, which keeps what it takes away.
- `record` lets the next command do so after a kill, and `notices` tells other commands what was found.

A file goes by its *name*, which is its path from the project's root. Tests write *plainly* when no mutant is on. A
*source* is a file that the project had at the start, and that git does not ignore. `decide.authorship` explains
*fingerprints*.
"""
