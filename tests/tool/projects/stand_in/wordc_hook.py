"""Switches a pass of `wordc` off by deleting its argument, and sees it fire by running the tool without it."""


def before_run(call):
    for name in call.off.intersection(call.arguments):
        call.report("skipped", name)
    call.arguments = [word for word in call.arguments if word not in call.off]
    if not call.is_watched:
        return
    output = call.output_of(call.arguments)
    for name in set(call.facts).intersection(call.arguments):
        call.report("called", name)
        if call.output_of([word for word in call.arguments if word != name]) != output:
            call.report("fired", name)
