"""A compiler that passcov knows only through the trace, as that was released. Edit none of its words."""

import os

PIPELINE = {"fold": ("1+1", "2"), "hoist": ("[x]", "x[]"), "sweep": ("dead", "")}


def trace(line):
    with open(os.environ.get("PASSCOV_TRACE", os.devnull), "a") as file:
        file.write(f"{line}\n")


def optimize(program):
    trace("hello")
    off = os.environ.get("PASSCOV_OFF", "").split(",")
    for name, (old, new) in PIPELINE.items():
        if name in off or f"{name}@unwired" in off:
            trace(f"skipped {name}")
            continue
        if os.environ.get("PASSCOV_WATCH") == "1":
            trace(f"called {name}@unwired")
            if old in program:
                trace(f"fired {name}@unwired")
        program = program.replace(old, new)
    return program
