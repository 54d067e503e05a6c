"""Faults in a document's frontmatter that do not depend on its format."""

import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import yaml

from lessonlab.lessons import safe_yaml
from lessonlab.lessons.document import (
    BOM,
    NOT_A_MAPPING,
    BrokenYaml,
    Document,
    find_header,
    line_at,
    mask_globs,
    opens_with_fence,
)
from lessonlab.workspace.config import no_break_space_cure

BREAKS_FRONTMATTER = ("bad-yaml", "dashes", "fence")
"""The codes of the faults that keep a runtime from reading all of the frontmatter."""
_CURES_BY_YAML_ERROR = {
    NOT_A_MAPPING: "Write `key: value` lines between the `---` lines, or remove the first `---`.",
    "out of range": "Correct the date, or put it in quotes.",
    "must be in": "Correct the date, or put it in quotes.",
    "control characters": "Remove the control character.",
    "escape": "Put text with a backslash in single quotes.",
    "mapping values": "Put text that holds `: ` in double quotes.",
}


class Fault(NamedTuple):
    """Something in a file that can make a runtime read it otherwise than its author does."""

    code: str
    line: int
    cause: str
    cure: str
    always: bool = False
    """It misleads even where the runtimes read exactly what the file says."""
    is_tab: bool = False
    """It is a tab, which trips PyYAML's own parser and not libyaml."""


def first_of(faults: Iterable[Fault], *codes: str) -> Fault | None:
    return next((fault for fault in faults if fault.code in codes), None)


def syntax_faults(document: Document) -> Iterator[Fault]:
    """The most basic first."""
    if document.unreadable:
        yield _unreadable(document.entry.path, document.unreadable)
        return
    yield from _fence_faults(document.text)
    if broken := document.yaml_problem:
        cause = f"the frontmatter is not valid YAML ({broken.problem})"
        yield Fault("bad-yaml", broken.line, cause, _yaml_cure(document.text, broken))
    if "---" in document.source:
        offset = line_at(document.source, document.source.index("---")) - 1
        cause = "the frontmatter is cut at this `---`"
        cure = "Shorten it, or write it as `-\\x2d-` in double quotes."
        yield Fault("dashes", source_line(document, offset), cause, cure)
    if not document.yaml_problem:
        yield from _refused_tab(document)
        yield from _duplicate_keys(document)


def source_line(document: Document, offset: int) -> int:
    """The file's line that lies `offset` lines below the frontmatter's first."""
    header = find_header(document.text)
    return line_at(document.text, header.start if header else 0) + offset


def line_of_place(document: Document, place: Iterable[str | int]) -> int:
    """Return the line of the field that these keys and list positions lead to, or lead nearest."""
    try:
        node = safe_yaml.compose(mask_globs(document.source))
    except safe_yaml.YamlProblem:
        node = None
    offset = 0
    for step in place:
        if isinstance(node, yaml.MappingNode):
            entries = {str(key.value): (key, value) for key, value in node.value}
        elif isinstance(node, yaml.SequenceNode):
            entries = {str(number): (item, item) for number, item in enumerate(node.value)}
        else:
            break
        if str(step) not in entries:
            break
        start, node = entries[str(step)]
        offset = start.start_mark.line
    return source_line(document, offset)


def _unreadable(path: str, reason: str) -> Fault:
    if os.path.islink(path) and not os.path.exists(path):
        cause = f"it is a link to {os.readlink(path)}, which does not exist"
        return Fault("unreadable", 1, cause, "Correct the link, or remove it.")
    if "UTF-8" in reason:
        return Fault("unreadable", 1, reason, "Save it as UTF-8.")
    return Fault("unreadable", 1, reason, "Make it a readable file of ordinary size.")


def _fence_faults(text: str) -> Iterator[Fault]:
    if not opens_with_fence(text):
        return
    if find_header(text) is None:
        _, _, after_first_line = text.partition("\n")
        if re.match(r"\s*\w+:", after_first_line):
            cause = "the frontmatter has no closing `---` line"
            yield Fault("unclosed", 1, cause, "Add one.", always=True)
    elif text.startswith(BOM):
        cause = "a byte order mark (BOM) hides the frontmatter"
        yield Fault("fence", 1, cause, "Save it as UTF-8 without a BOM.")
    elif not text.startswith("---"):
        yield Fault("fence", 1, "blank space before `---` hides the frontmatter", "Remove it.")
    elif text.startswith("----"):
        yield Fault("fence", 1, "the fence has more than three dashes", "Write `---`.")


def _yaml_cure(text: str, broken: BrokenYaml) -> str:
    header = find_header(text)
    if header and (cure := no_break_space_cure(text[: header.end])):
        return cure
    for sign, cure in _CURES_BY_YAML_ERROR.items():
        if sign in broken.problem:
            return cure
    lines = text.split("\n")
    if broken.line <= len(lines) and "\t" in lines[broken.line - 1]:
        return "Indent with spaces, not tabs."
    return "Line up the indentation, and put quotes around the whole of a value."


def _refused_tab(document: Document) -> Iterator[Fault]:
    """A tab that libyaml accepts and PyYAML's own parser does not."""
    if "\t" not in document.source:
        return
    try:
        safe_yaml.load(mask_globs(document.source), yaml.SafeLoader)
    except safe_yaml.YamlProblem as error:
        line = source_line(document, error.line)
        cause = "the hook's YAML parser refuses this tab"
        yield Fault("bad-yaml", line, cause, "Use spaces.", is_tab=True)


def _duplicate_keys(document: Document) -> Iterator[Fault]:
    keys = re.findall(r"(?m)^ *(\w+):", document.source)
    if len(keys) == len(set(keys)):
        return
    try:
        root = safe_yaml.compose(mask_globs(document.source))
    except safe_yaml.YamlProblem:
        return
    for key in _repeated_keys(root):
        line = source_line(document, key.start_mark.line)
        cause = f"`{key.value}` is given twice, and only the last one counts"
        yield Fault("duplicate-key", line, cause, "Keep one.", always=True)


def _repeated_keys(node: yaml.Node | None) -> Iterator[yaml.Node]:
    if not isinstance(node, yaml.MappingNode):
        return
    seen = set()
    for key, value in node.value:
        if str(key.value) in seen:
            yield key
        seen.add(str(key.value))
        yield from _repeated_keys(value)
