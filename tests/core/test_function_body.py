"""What the source of a rule shows about how it declines, and about what it reads."""

import pytest

from passcov.discovery.source import source_of


def site_of(tmp_path, body, parameters="code, i"):
    (tmp_path / "rule.py").write_text(f"def rule({parameters}):\n    {body}\n")
    source = source_of(str(tmp_path / "rule.py"))
    return source.site(source.named("rule"))


@pytest.mark.parametrize(
    ("body", "name"),
    [
        ("return [] if node.is_dead else [node]", "node"),
        ("if node.is_plain:\n        return [node]\n    return split(node)", "node"),
        ("yield from split(node)\n    yield node", "node"),
        ("answer = yield node", ""),
        ("return [node, node]", ""),
        ("return [node] if context.is_nop else [node, context]", ""),
        ("return [copy]", ""),
        ("return [node] if node.is_plain else [context]", ""),
        ("return [node] if node.is_plain else None", ""),
        ("return [node] if node.is_plain else node", ""),
    ],
)
def test_the_source_shows_whether_a_rule_declines_with_its_node_in_a_list(tmp_path, body, name):
    assert site_of(tmp_path, body, "context, node").declines_in_list == name


@pytest.mark.parametrize(
    ("body", "ends_so"),
    [
        ("if i: return code", True),
        ("return code if i else None", True),
        ("if i: return code\n    return None", True),
        ("if i: return None\n    return code", False),
        ("raise NoMatch", False),
    ],
)
def test_the_source_shows_whether_a_rule_ends_with_none(tmp_path, body, ends_so):
    assert site_of(tmp_path, body).ends_with_none is ends_so


@pytest.mark.parametrize(
    ("body", "names"),
    [("return code[i + 1]", {"code"}), ("return code[i:]", {"code"}), ("return code[len(code) - 1]", set())],
)
def test_the_source_shows_which_list_is_read_at_a_given_position(tmp_path, body, names):
    assert site_of(tmp_path, body).read_at_a_position == names


@pytest.mark.parametrize(
    ("body", "selects"),
    [
        ("return [code] if i else []", True),
        ("if i: yield code", True),
        ("return [code] if i else split(code)", False),
        ("yield code\n    yield from split(code)", False),
    ],
)
def test_a_rule_that_only_gives_its_node_or_nothing_may_be_one_that_finds_what_to_delete(tmp_path, body, selects):
    assert site_of(tmp_path, body).only_selects is selects


@pytest.mark.parametrize(
    ("body", "resets"),
    [
        ("self.changed = False; self.seen: set = set(); self.walk(code)", (("changed", "False"), ("seen", "set()"))),
        ("'Folds.'; self.code = code; done = False; self.count = 0; self.walk(code)", (("count", "0"),)),
        ("old = self.out; self.out = []; self.walk(old)", ()),
        ("walk(code); self.changed = False", ()),
        ("self.pending = []; return code", ()),
        ("self.__count = 0; self.walk(code)", ()),
    ],
)
def test_the_source_shows_which_attributes_a_method_resets_before_its_work(tmp_path, body, resets):
    assert site_of(tmp_path, body, "self, code").resets == resets
