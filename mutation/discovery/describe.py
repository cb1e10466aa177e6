"""Turns what was found of a pass into plain data."""

import ast
from collections import Counter, defaultdict
from functools import cache

from ..model.catalog import Item, Pass, Span
from ..model.config import PassSpec
from ..model.noop import CONFIGURED, FALSE, INPUT, NONE, Shape
from ..model.site import Site
from .loops import loop_values
from .names import has_weak_name, hashed_ids, name_with_class, one_line
from .overrides import overrides_of
from .pass_code import PassCode
from .source import Source
from .syntax import Definition, position_of
from .tables import WrittenItem


class Describer:
    """Describes each pass in the light of all the others, with which it may share a name, a function or a table."""

    def __init__(self, codes: list[PassCode]) -> None:
        """Works out what depends on all the passes at once: shared names and functions, ids, and how rules decline."""
        self._names = Counter(code.name for code in codes)
        self._names_with_class = Counter(name_with_class(code) or code.name for code in codes)
        self._passes_using = Counter(function for code in codes for function in code.functions)
        # For each function, a class, object or closure that works by it. Those come first for its calls.
        self._taker_of = {function: code for code in codes if _takes_some_calls(code) for function in code.functions}
        self._hashed_ids = dict(zip(map(id, codes), hashed_ids(codes), strict=True))
        self._loop_values = dict(zip(map(id, codes), loop_values(codes), strict=True))
        self._site = cache(Source.site)
        rules: dict[PassSpec, list[PassCode]] = defaultdict(list)
        for code in filter(lambda code: code.is_rule, codes):
            rules[code.match.spec].append(code)
        self._declines = {spec: self._likely_declines(spec, table) for spec, table in rules.items()}

    def describe(self, code: PassCode, own_code: list[tuple[Source, Definition]]) -> Pass:
        """Turns a live pass into the plain data that the catalog holds, which can be sent to other processes.

        `own_code` is the pass's definition and its helpers, each with its file.
        """
        match = code.match
        full_name = f"{code.module}.{code.name}"
        sites = tuple(self._site(*function) for function in code.functions)
        hashed_id = self._hashed_ids[id(code)]
        aliases = [full_name, code.name, match.label, f"{match.module}.{code.name}"]
        name = full_name if self._names[code.name] > 1 else code.name
        former_name = None
        if with_class := name_with_class(code):
            former_name = name
            aliases = [f"{code.module}.{with_class}", with_class, *aliases]
            name = aliases[0] if self._names_with_class[with_class] > 1 else with_class
        if hashed_id:
            aliases.append(hashed_id)
        file, line = _where(code)
        is_weakly_named = has_weak_name(code)
        obstacle = None if match.spec.switch else self._obstacle(code, sites)
        stable_id = hashed_id if code.is_rule or is_weakly_named else None
        item = _rule_item(code.item) if code.is_rule and code.item else None
        declines_with = self._declines[match.spec] if code.is_rule else ()
        return Pass(
            name=name,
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
            former_name=former_name,
            table=match.table,
            text=one_line(code) if is_weakly_named or (code.is_rule and match.item) else None,
            made_with=self._loop_values[id(code)],
            declines_with=declines_with,
            item=item,
            listing=_item_to_delete(code),
            overrides=overrides_of(code),
        )

    def _obstacle(self, code: PassCode, sites: tuple[Site, ...]) -> str | None:
        """The message that tells the user why passcov cannot switch this pass off, or None if it can.

        `sites` describe the pass's functions. If classes or objects share a static one, there is no `self` to tell
        whose call it is. And the calls of a method go to its class, where both are listed as passes.
        """
        obstacle = code.obstacle
        for site, function in zip(sites, code.functions, strict=True):
            if code.identity.kind == "function" and not code.is_rule and (taker := self._taker_of.get(function)):
                obstacle = f"it is also the code of the pass {taker.name}; list only one of the two"
            if self._passes_using[function] > 1 and code.identity.kind in ("class", "object") and not site.is_method:
                obstacle = f"it shares the static method {site.name} with another pass, so it cannot be switched alone"
        return obstacle

    def _likely_declines(self, spec: PassSpec, rules: list[PassCode]) -> tuple[Shape, ...]:
        """The values with which these rewrite rules may say "I do not apply", the likeliest first.

        A rule that is off returns such a value. The choice is between None, False and the rule's own input, and goes by
        the key `noop` of their entry `spec`, or else by their `return` statements.
        """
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


def _takes_some_calls(code: PassCode) -> bool:
    """Whether a pass has only some calls of its functions: those on its class or object, or those of its closure."""
    return code.identity.kind != "function" and not code.is_rule


def _may_hand_back(site: Site) -> bool:
    """Whether the function returns its first parameter on some paths, and something else on others."""
    return bool(site.parameters) and len(site.returns) > 1 and f"name:{site.parameters[0]}" in site.returns


def _where_made(code: PassCode) -> tuple[Source, ast.expr] | None:
    """The expression that creates the pass, with its file, or None if it has none.

    That is a rule's item in its table, such as `(Add, fold)`, or the call that makes an object, such as
    `Rewriter(fold)`. It identifies the pass better than its function does, which other passes may share.
    """
    item = code.match.item
    if code.is_rule and item:
        return item.source, item.node
    return code.maker


def _where(code: PassCode) -> tuple[str, int]:
    """The file and line that reports give: where the pass is made, or else its own `def`, or else its class."""
    if made := _where_made(code):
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
    """The ranges of lines that count as the pass's own, given its definition and helpers in `own_code`.

    If an expression creates the pass, such as `(Add, lambda node: ...)`, that comes first and replaces the definitions
    within it.
    """
    spans = [source.span(node) for source, node in own_code]
    made = _where_made(code)
    if made is None:
        return tuple(spans)
    around = made[0].span(made[1])
    return around, *(span for span in spans if not around.holds(span))


def _rule_item(written: WrittenItem) -> Item:
    """Where a rule such as `(Add, fold)` stands in its table, as plain data for the catalog.

    If the rule only names its function, as here, the position of that name is given too.
    """
    is_named = isinstance(written.part, ast.Name | ast.Attribute)
    return Item(written.source.file, position_of(written.node), position_of(written.part) if is_named else None)


def _item_to_delete(code: PassCode) -> Item | None:
    """The table item whose deletion would switch off a pass that is not itself a rule of that table, or None.

    An example is `fold` in `RULES = [fold, inline]` under `fires = "matched"`: a function in its own right, which a
    matcher also takes from the list. Deleting the item is the fallback where no return value is known to mean "no
    match". That needs a pass with one function, which is listed once.
    """
    written = code.match.item
    if code.is_rule or code.match.spec.fires != "matched" or written is None or not written.is_deletable:
        return None
    is_single = code.occurrences == 1 and len(code.functions) == 1
    return Item(written.source.file, position_of(written.node)) if is_single else None


def holds(outer: tuple[Source, Definition], inner: tuple[Source, Definition]) -> bool:
    """Whether the inner definition is written within the outer one."""
    return outer[0].span(outer[1]).holds(inner[0].span(inner[1]))
