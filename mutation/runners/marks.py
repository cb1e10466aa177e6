"""Words the skip or xfail that keeps a test from failing, in the same way for every runner."""

_MAX_REASON = 200


def mark(name: str, reason: str = "") -> str:
    """An outcome's `mark`, such as "xfail: might be flaky". Of a long reason it has only the beginning."""
    first_line = reason.strip().partition("\n")[0].rstrip()
    if len(first_line) > _MAX_REASON:
        first_line = first_line[:_MAX_REASON] + "..."
    return f"{name}: {first_line}" if first_line else name
