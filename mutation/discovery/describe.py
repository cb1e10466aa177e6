"""Turns what was found of a pass into plain data."""

import ast
from collections import Counter, defaultdict
from functools import cache

from ..model.catalog import Item, Pass
from ..model.config import PassSpec
from ..model.noop import CONFIGURED, FALSE, INPUT, NONE, Shape
from .names import has_weak_name, hashed_ids, one_line
from .overrides import overrides_of
from .pass_code import PassCode
from .source import Definition, Source, position_of
from .tables import WrittenItem


class Describer:
    def __init__(self, codes: list[PassCode]) -> None:
        self._names = Counter(code.name for code in codes)
        self._users = Counter(function for code in codes for function in code.functions)
        self._ids = dict(zip(map(id, codes), hashed_ids(codes), strict=True))
        self._site = cache(Source.site)
        rules: dict[PassSpec, list[PassCode]] = defaultdict(list)
        for code in filter(lambda code: code.is_rule, codes):
            rules[code.match.spec].append(code)
        self._declines = {spec: self._likely_declines(spec, table) for spec, table in rules.items()}

    def describe(self, code: PassCode, own_code: list[tuple[Source, Definition]]) -> Pass:
        full_name, match = f"{code.module}.{code.name}", code.match
        sites = tuple(self._site(*function) for function in code.functions)
        obstacle = code.obstacle
        for site, function in zip(sites, code.functions, strict=True):
            if self._users[function] > 1 and code.identity.kind in ("class", "object") and not site.is_method:
                obstacle = f"it shares the static method {site.name} with another pass, so it cannot be switched alone"
        spans = [source.span(node) for source, node in own_code]
        item = code.match.item if code.is_rule else None
        made = (item.source, item.node) if item else code.maker
        if made:  # the place that makes a rule says more than its function, which others may share
            around = made[0].span(made[1])
            spans = [
                around,
                *(s for s in spans if not (s.file == around.file and around.first <= s.first <= around.last)),
            ]
        # Otherwise the pass's own `def`, where it has one; else its class.
        place = (
            made
            or next(iter(code.held), None)
            or next((f for f in code.functions if code.home and holds(code.home, f)), code.home)
        )
        hashed = self._ids[id(code)]
        return Pass(
            name=full_name if self._names[code.name] > 1 else code.name,
            aliases=(full_name, code.name, match.label, f"{match.module}.{code.name}", *filter(None, [hashed])),
            file=place[0].file if place else code.module,
            line=place[1].lineno if place else 1,
            spec=match.spec,
            sites=sites,
            identity=code.identity,
            locator=match.locator,
            own_code=tuple(spans),
            obstacle=None if match.spec.switch else obstacle,
            stable_id=hashed if code.is_rule or has_weak_name(code) else None,
            table=match.table,
            text=one_line(code) if has_weak_name(code) else None,
            declines_with=self._declines[match.spec] if code.is_rule else (),
            item=_item(code.item) if code.is_rule and code.item else None,
            listing=_listing(code),
            overrides=overrides_of(code),
        )

    def _likely_declines(self, spec: PassSpec, rules: list[PassCode]) -> tuple[Shape, ...]:
        if spec.noop != "auto":
            return tuple(dict.fromkeys([CONFIGURED[spec.noop], NONE, FALSE]))
        sites = [self._site(*rule.functions[0]) for rule in rules]
        written = set().union(*(site.returns for site in sites))
        # With no pattern before it, a function must be able to decline, and may do so by handing its node back.
        may_be_input = any(rule.match.row is None for rule in rules)
        hands_back = any(
            len(site.returns) > 1 and f"name:{site.parameters[0]}" in site.returns for site in sites if site.parameters
        )
        if "none" not in written and "false" not in written and hands_back and may_be_input:
            return INPUT, NONE, FALSE
        plain = (FALSE, NONE) if "false" in written and "none" not in written else (NONE, FALSE)
        return (*plain, INPUT) if may_be_input and hands_back else plain


def _item(written: WrittenItem) -> Item:
    is_named = isinstance(written.part, ast.Name | ast.Attribute)
    return Item(written.source.file, position_of(written.node), position_of(written.part) if is_named else None)


def _listing(code: PassCode) -> Item | None:
    """The one item to delete for a pass that a matcher takes from a table, though it is more than that item."""
    written = code.match.item
    if code.is_rule or code.match.spec.fires != "matched" or written is None or not written.is_deletable:
        return None
    is_single = code.occurrences == 1 and len(code.functions) == 1
    return Item(written.source.file, position_of(written.node)) if is_single else None


def holds(outer: tuple[Source, Definition], inner: tuple[Source, Definition]) -> bool:
    around, within = outer[0].span(outer[1]), inner[0].span(inner[1])
    return around.file == within.file and around.first <= within.first <= around.last
