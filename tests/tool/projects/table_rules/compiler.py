import passes


def match(row):
    for pattern, rule in passes.RULES:
        if pattern in row.calls:
            new = rule(row.fires)
            if new is not None or row.stops_at_first_match:
                return new
    return None


def compiled(row):
    written = [name for name in vars(passes) if name in row.calls]  # also those whose items are deleted
    deciding = next((name for name in written if name in row.fires or row.stops_at_first_match), written[-1])
    is_as_usual = (match(row) == "new") == (deciding in row.fires)
    return set() if is_as_usual else {deciding}


def has_rule(name):
    return name in dict(passes.RULES)
