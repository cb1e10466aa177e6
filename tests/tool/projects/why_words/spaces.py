from compiler import evaluate

from passcov.sweep import Space


def repeated(word, length):
    return [word] * length


def assert_same_value(given, result):
    assert evaluate(given) == evaluate(result)


PROGRAMS = Space(word=["nop", "inc", "dec"], length=range(1, 10)).building(repeated, assert_same_value)
