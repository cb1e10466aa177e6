"""Turns what was found of a pass into plain data."""

import ast
from collections import Counter, defaultdict
from functools import cache

from ..model.catalog import Item, Pass, Site, Span
from ..model.config import PassSpec
from ..model.noop import CONFIGURED, FALSE, INPUT, NONE, Shape
from .names import has_weak_name, hashed_ids, one_line
from .overrides import overrides_of
from .pass_code import PassCode
from .source import Definition, Source, position_of
from .tables import WrittenItem


class Describer:
    """Describes each pass in the light of all the others, with which it may share a name, a function or a table."""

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
        """The pass as the catalog holds it."""
        match = code.match
        full_name = f"{code.module}.{code.name}"
        sites = tuple(self._site(*function) for function in code.functions)
        hashed_id = self._ids[id(code)]
        aliases = [full_name, code.name, match.label, f"{match.module}.{code.name}"]
        if hashed_id:
            aliases.append(hashed_id)
        file, line = _where(code)
        is_weakly_named = has_weak_name(code)
        obstacle = None if match.spec.switch else self._obstacle(code, sites)
        stable_id = hashed_id if code.is_rule or is_weakly_named else None
        item = _item(code.item) if code.is_rule and code.item else None
        declines_with = self._declines[match.spec] if code.is_rule else ()
        return Pass(
            name=full_name if self._names[code.name] > 1 else code.name,
            aliases=tuple(aliases),
            file=file,
            line=line,
            spec=match.spec,
            sites=sites,
            identity=code.identity,
            locator=match.locator,
            own_code=_spans(code, own_code),
            obstacle=obstacle,
            stable_id=stable_id,
            table=match.table,
            text=one_line(code) if is_weakly_named else None,
            declines_with=declines_with,
            item=item,
            listing=_listing(code),
            overrides=overrides_of(code),
        )

    def _obstacle(self, code: PassCode, sites: tuple[Site, ...]) -> str | None:
        """Why probes cannot switch the pass off, if they cannot."""
        obstacle = code.obstacle
        for site, function in zip(sites, code.functions, strict=True):
            if self._users[function] > 1 and code.identity.kind in ("class", "object") and not site.is_method:
                obstacle = f"it shares the static method {site.name} with another pass, so it cannot be switched alone"
        return obstacle

    def _likely_declines(self, spec: PassSpec, rules: list[PassCode]) -> tuple[Shape, ...]:
        """What the matcher of these rules may take for "no", the likeliest first, going by what they return."""
        if spec.noop != "auto":
            return tuple(dict.fromkeys([CONFIGURED[spec.noop], NONE, FALSE]))
        sites = [self._site(*rule.functions[0]) for rule in rules]
        written = {value for site in sites for value in site.returns}
        constants = (FALSE, NONE) if "false" in written and "none" not in written else (NONE, FALSE)
        # With no pattern before it, a function must be able to decline, and may do so by handing its node back.
        lacks_pattern = any(rule.match.row is None for rule in rules)
        if not lacks_pattern or not any(map(_may_hand_back, sites)):
            return constants
        if written.isdisjoint({"none", "false"}):
            return INPUT, *constants
        return *constants, INPUT


def _may_hand_back(site: Site) -> bool:
    """Whether the function returns its first parameter on some paths, and something else on others."""
    return bool(site.parameters) and len(site.returns) > 1 and f"name:{site.parameters[0]}" in site.returns


def _making_expression(code: PassCode) -> tuple[Source, ast.expr] | None:
    """A rule's item, or the call that makes an object. That says more than its function, which others may share."""
    item = code.match.item
    if code.is_rule and item:
        return item.source, item.node
    return code.maker


def _where(code: PassCode) -> tuple[str, int]:
    """The file and line that reports give: where the pass is made, or else its own `def`, or else its class."""
    if made := _making_expression(code):
        return made[0].file, made[1].lineno
    if code.held:
        source, function = code.held[0]
        return source.file, function.lineno
    if code.home is None:
        return code.module, 1
    home = code.home
    source, definition = next((function for function in code.functions if holds(home, function)), home)
    return source.file, definition.lineno


def _spans(code: PassCode, own_code: list[tuple[Source, Definition]]) -> tuple[Span, ...]:
    """The lines of the pass's code. The expression that makes it comes first, in place of whatever it holds."""
    spans = [source.span(node) for source, node in own_code]
    made = _making_expression(code)
    if made is None:
        return tuple(spans)
    around = made[0].span(made[1])
    return around, *(span for span in spans if not around.holds(span))


def _item(written: WrittenItem) -> Item:
    """The positions of a rule's item, and of its function's name if the function is written elsewhere."""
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
    """Whether the inner definition is written within the outer one."""
    return outer[0].span(outer[1]).holds(inner[0].span(inner[1]))
