def simplify(text):
    if "volatile" in text:
        return text
    lines = []
    for line in text.splitlines():
        _simplify_line(line.split(), lines)
    _drop_nops(lines)
    _count(lines)
    return "\n".join(lines)


def _simplify_line(words, lines):
    match words:
        case ["mul", value, "2"]:
            words = ["shl", value, "1"]
        case ["add", value, "0"]:
            words = ["nop"]
        case ["div", value, divisor]:
            if divisor == "1":
                words = ["copy", value]
    if len(words) > 3:
        words = words[:3]
    lines.append(" ".join(words))


def _drop_nops(lines):
    lines[:] = [line for line in lines if line != "nop"]


def _count(lines):
    return len(lines)
