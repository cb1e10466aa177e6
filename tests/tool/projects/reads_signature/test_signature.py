import inspect

from compiler import drop_nops


def test_is_what_it_was():
    assert inspect.getfullargspec(drop_nops).args == ["program"]
    assert (drop_nops.__name__, drop_nops.__closure__, vars(drop_nops)) == ("drop_nops", None, {})
    assert drop_nops.__code__.co_varnames[0] == "program"
    assert inspect.getsource(drop_nops).startswith("def drop_nops(program):")
    drop_nops(["nop"])
