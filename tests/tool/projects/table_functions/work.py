HAVE_RUN = set()  # outside the IR, so that a test can notice a pass that is idle


def work(name, ir):
    HAVE_RUN.add(name)
    if name in ir:
        ir.remove(name)
