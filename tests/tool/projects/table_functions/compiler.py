from work import HAVE_RUN

from passes import PASSES


def optimize(ir, names):
    for run in PASSES:
        if run.__name__ in names:
            run(ir)


def compiled(row):
    HAVE_RUN.clear()
    ir = ["start", *sorted(row.fires)]
    if row.is_wired:
        optimize(ir, row.calls)
    else:
        for run in PASSES:
            if run.__name__ in row.calls:
                run(ir)
    return row.calls - HAVE_RUN


def has_rule(name):
    return False
