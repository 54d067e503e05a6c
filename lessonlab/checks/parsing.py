"""Reads the value of a `check` field, and names each bad field by its place."""

import math
import re
import shlex
from collections.abc import Sequence
from difflib import get_close_matches
from typing import NamedTuple

from lessonlab.checks.check import Check
from lessonlab.checks.filters import ActionFilter
from lessonlab.checks.shell import Words

FieldPath = tuple[str | int, ...]
"""The keys and list positions that lead from the `check` value to a field."""

EXPECTATIONS = ("never", "must", "before", "after")
CHECK_KEYS = ("when", *EXPECTATIONS, "since", "hold")
FILTER_KEYS = ("command", "edit", "read", "adds", "tool")
_OPERATORS = ("&&", "||", "|", ";", "&", ">", ">>", "<")
_MOST_REPEATS = 100_000
"""`regex` writes out counted repeats when it compiles."""


class CheckFault(NamedTuple):
    """A bad field of a check."""

    place: FieldPath
    cause: str
    cure: str


class ParsedChecks(NamedTuple):
    """The sound checks of a `check` value, and the faults of the others."""

    checks: tuple[Check, ...] = ()
    faults: tuple[CheckFault, ...] = ()


def parse_checks(value: object) -> ParsedChecks:
    """Read one mapping, or a list of them. A check with a fault is left out."""
    checks = []
    faults: list[CheckFault] = []
    for place, item in _items((), value):
        reader = _Reader()
        check = reader.read_check(place, item)
        faults += reader.faults
        if check and not reader.faults:
            checks.append(check)
    return ParsedChecks(tuple(checks), tuple(faults))


def _items(place: FieldPath, value: object) -> list[tuple[FieldPath, object]]:
    if value and isinstance(value, list):
        return [((*place, number), item) for number, item in enumerate(value)]
    return [(place, value)]


class _Reader:
    """Reads one check, and gathers its faults."""

    def __init__(self) -> None:
        self.faults: list[CheckFault] = []

    def read_check(self, place: FieldPath, value: object) -> Check | None:
        if not isinstance(value, dict):
            cure = "Write `when` and one of `never`, `must`, `before` and `after` under it."
            self._fault(place, "a check is not a mapping", cure)
            return None
        has_known_keys = self._has_only(CHECK_KEYS, place, value)
        keys = [key for key in value if key in CHECK_KEYS and key != "hold"]
        filters = {key: self._read_filter((*place, key), value[key]) for key in keys}
        given = [key for key in keys if key in EXPECTATIONS]
        hold = value.get("hold", False)
        if not isinstance(hold, bool):
            self._fault((*place, "hold"), "`hold` is not true or false", "Write `hold: true`.")
        if has_known_keys and "when" not in value:
            cure = "Say when the rule applies, as in `when: {command: git commit}`."
            self._fault(place, "the check has no `when`", cure)
        if has_known_keys and not given:
            cure = "Add one of `never`, `must`, `before` and `after`."
            self._fault(place, "the check expects nothing", cure)
        for key in given[1:]:
            cause = f"the check has both `{given[0]}` and `{key}`"
            self._fault((*place, key), cause, "Make `check` a list, with one of them in each item.")
        if self.faults:
            return None
        check = Check(filters["when"], given[0], filters[given[0]], filters.get("since"), hold)
        self._note_misfits(place, check)
        return check

    def _note_misfits(self, place: FieldPath, check: Check) -> None:
        key = check.expectation
        if check.since and key != "before":
            self._fault((*place, "since"), f"`since` does not go with `{key}`", "Use `before`.")
        if check.hold and key == "after":
            self._fault((*place, "hold"), "`after` has no call to hold", "Remove `hold`.")
        if check.is_about_one_action and len({check.when.kind, check.expected.kind} - {None}) > 1:
            cause = f"no one action can fit both `when` and `{key}`"
            self._fault((*place, key), cause, "For another action, use `before` or `after`.")

    def _read_filter(self, place: FieldPath, value: object) -> ActionFilter:
        if not value or not isinstance(value, dict):
            cure = f"Give it one of {_listed(FILTER_KEYS)}, as in `{{command: git commit}}`."
            self._fault(place, f"`{place[-1]}` is not a mapping with a key", cure)
            return ActionFilter()
        self._has_only(FILTER_KEYS, place, value)
        texts = {key: self._texts((*place, key), value[key]) for key in FILTER_KEYS if key in value}
        if len({"edit" if key == "adds" else key for key in texts} - {"tool"}) > 1:
            cure = "An action is a command, an edit or a read. Write a check for each."
            self._fault(place, f"no one action can fit all the keys of `{place[-1]}`", cure)
        return ActionFilter(
            phrases=tuple(self._phrase(*each) for each in texts.get("command", ())),
            edits=tuple(self._glob(*each) for each in texts.get("edit", ())),
            reads=tuple(self._glob(*each) for each in texts.get("read", ())),
            adds=tuple(self._expression(*each) for each in texts.get("adds", ())),
            tools=tuple(text.strip() for _, text in texts.get("tool", ())),
            wording=_wording({key: [text for _, text in own] for key, own in texts.items()}),
        )

    def _texts(self, place: FieldPath, value: object) -> list[tuple[FieldPath, str]]:
        texts = []
        for own, item in _items(place, value):
            if isinstance(item, str) and item.strip():
                texts.append((own, item))
            elif item is None or item == [] or isinstance(item, str):
                self._fault(own, f"`{place[-1]}` has an empty value", "Fill it in, or remove it.")
            else:
                self._fault(own, f"`{place[-1]}` has a value that is not text", "Put it in quotes.")
        return texts

    def _phrase(self, place: FieldPath, text: str) -> Words:
        try:
            words = tuple(shlex.split(text))
        except ValueError:
            self._fault(place, "the command has an open quote or a last backslash", "Close it.")
            return ()
        if operator := next((word for word in words if word in _OPERATORS), None):
            cause = f"`{operator}` is not a word of one simple command"
            self._fault(place, cause, "Name one command, or give a list of which any may fit.")
        return words

    def _glob(self, place: FieldPath, text: str) -> str:
        from pathspec import GitIgnoreSpec

        glob = re.sub(r"^\./", "/", text.strip())
        if re.search(r"\{.*,.*\}", glob):
            self._fault(place, f"`{glob}` has braces, which gitignore lacks", "Give a list.")
            return ""
        try:
            patterns = list(GitIgnoreSpec.from_lines([glob]).patterns)
        except (ValueError, re.error):
            patterns = []
        if len(patterns) == 1 and patterns[0].include and patterns[0].regex:
            return str(patterns[0].regex.pattern)
        cure = "Write a gitignore-style glob that starts with neither `!` nor `#`."
        self._fault(place, f"`{glob}` fits no path", cure)
        return ""

    def _expression(self, place: FieldPath, text: str) -> str:
        import regex

        counts = (float(count) or 1 for count in re.findall(r"\{(\d+)", text))
        if math.prod(counts) > _MOST_REPEATS:
            self._fault(place, "`adds` repeats too many times", "Use `+` or smaller counts.")
            return text
        try:
            regex.compile(text)
        except Exception as error:  # Odd flags and deep nesting raise more than its own error.
            cause = f"`adds` is not a regular expression ({error})"
            self._fault(place, cause, "Put a backslash before a sign that is meant as text.")
        return text

    def _has_only(
        self, known: Sequence[str], place: FieldPath, value: dict[object, object]
    ) -> bool:
        unknown = [str(key) for key in value if key not in known]
        for key in unknown:
            close = get_close_matches(key.lower(), known, 1)
            cure = f"Write `{close[0]}`." if close else f"Use {_listed(known)}."
            self._fault((*place, key), f"`{key}` is not a key that a check has here", cure)
        return not unknown

    def _fault(self, place: FieldPath, cause: str, cure: str) -> None:
        self.faults.append(CheckFault(place, cause, cure))


def _listed(texts: Sequence[str]) -> str:
    return " or ".join(f"`{' '.join(text.split())}`" for text in texts)


def _wording(texts: dict[str, list[str]]) -> str:
    """Name a filter by the values that its author wrote."""
    if set(texts) == {"tool"}:
        return f"call of {_listed(texts['tool'])}"
    leads = {
        "command": "",
        "edit": "edit of ",
        "read": "read of ",
        "adds": "that adds " if "edit" in texts else "addition of ",
        "tool": "by ",
    }
    return " ".join(leads[key] + _listed(own) for key, own in texts.items())
