"""Compiles the library into the bundle that the live hook opens."""

import re
import signal
import sys
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

import numpy as np

import lessonlab
from lessonlab.errors import LabError
from lessonlab.hook import bundle, state
from lessonlab.hook.bundle import Bundle, Header
from lessonlab.hook.matcher import Probe
from lessonlab.lessons.files import Files
from lessonlab.lessons.lesson import aliases_of
from lessonlab.lessons.sections import own_files, stored_checks
from lessonlab.matching.folding import encode, fold
from lessonlab.matching.pattern_shape import invalid_because, shape_of
from lessonlab.matching.relevance.batch import LessonVector
from lessonlab.matching.relevance.library_text import vectors_of
from lessonlab.runtimes.model import Trigger
from lessonlab.runtimes.own_hook.approval import approvals_file
from lessonlab.runtimes.own_hook.loading import (
    Blocks,
    limits_of,
    load_library,
    printed_path,
)
from lessonlab.workspace.client_folders import client_folders
from lessonlab.workspace.root import Workspace
from lessonlab.workspace.settings import SETTINGS_FILE
from lessonlab.workspace.storage import digest

_MOST_SECONDS = 120


def main(root: str, folder: str) -> None:
    """The live hook's child. It prints the bundle only if it cannot store it."""
    signal.alarm(_MOST_SECONDS)
    path = str(Path(folder, state.BUNDLE_FILE))
    try:
        content = compile_bundle(Path(root), Path(folder))
    except LabError as error:
        last = Bundle.open(path)
        state.note_error(folder, f"it keeps its last lessons and settings, because {error}")
        if last is None:
            return
        content = last.restamped()
    try:
        state.write_private(path, content)
    except OSError:
        sys.stdout.buffer.write(content)


def compile_bundle(root: Path, folder: Path) -> bytes:
    """Build the hook's bundle. Each file is stamped first, so an edit meanwhile is noticed."""
    configuration = [root / SETTINGS_FILE, root / "gptme.toml", Path(lessonlab.__file__)]
    stamps = {str(path): bundle.stamp(str(path)) for path in configuration}
    workspace = Workspace.at(root).assuming(state=folder)
    stamps |= {path: bundle.stamp(path) for path in _sources(Files(workspace))}
    loaded = load_library("", Files(workspace))
    assert loaded.text is not None
    settings = workspace.settings.hook
    exempt = {name.strip().lower() for name in settings.exempt}

    facts: list[tuple[object, ...]] = []
    probes: list[Probe] = []
    checks = []
    vectors = []
    texts: list[bytes] = []
    for rule, vector in zip(loaded.rules, vectors_of(loaded.text), strict=True):
        if rule.facts and not rule.other_harness:
            for trigger in rule.triggers:
                probes += probes_of(trigger, len(facts))
            for check in rule.checks:
                checks.append((len(facts), digest(rule.name, check), check.pack()))
            facts.append(tuple(rule.facts))
            vectors.append(vector)
            blocks = Blocks.of(printed_path(workspace, rule.name), loaded.text.texts[rule.name])
            texts += map(encode, blocks)
    header = Header(
        python=sys.hexversion,
        stamps=stamps,
        facts=facts,
        probes=list(map(tuple, probes)),
        checks=list(dict.fromkeys(checks)),
        limits=tuple(limits_of(settings)),
        dropout=settings.dropout,
        exempt={name for name in loaded.numbers if exempt & aliases_of(name)},
        category=workspace.settings.category or "",
        posting_count=sum(len(vector.terms) for vector in vectors),
        text_starts=list(accumulate(map(len, texts), initial=0)),
    )
    return bundle.pack(header, [*_postings(vectors), *texts])


def _sources(files: Files) -> Iterator[str]:
    yield str(approvals_file(files.workspace))
    if stored_checks(files):
        yield from (file.real for _, file in own_files(files))
    homes = client_folders(files.workspace.root)
    for folder in [
        *files.workspace.hook_folders,
        *(each.path for each in homes if not each.is_personal),
    ]:
        listing = files.listing(folder)
        yield from listing.stamps
        yield from (entry.path for entry in listing.entries)


def _postings(vectors: list[LessonVector]) -> list[bytes]:
    terms = np.concatenate([np.empty(0, np.uint32), *(vector.terms for vector in vectors)])
    weights = np.concatenate([np.empty(0), *(vector.weights for vector in vectors)])
    sizes = np.array([len(vector.terms) for vector in vectors], int)
    lessons = np.repeat(np.arange(len(vectors), dtype=np.uint32), sizes)
    order = np.argsort(terms, kind="stable")
    return [column[order].tobytes() for column in (weights, terms, lessons)]


def probes_of(trigger: Trigger, lesson: int) -> Iterator[Probe]:
    """Together they hit what `matching.queries.finder` does. One that can never hit has none."""
    query = trigger.query
    channel = int(trigger.channel)
    text = query.texts[0]
    if query.kind == "spellings":
        for spelling in query.texts:
            yield Probe(fold(spelling), lesson, channel, (), f"(?-i:{re.escape(spelling)})")
    elif query.is_pattern:
        if text and not invalid_because(text):
            needs = shape_of(text).needs
            anchor = next((group[0] for group in needs if len(group) == 1), "")
            yield Probe(anchor, lesson, channel, needs, text)
    elif text not in ("", "*"):
        parts = [part for part in text.split("*") if part] or [""]
        first, *rest = map(re.escape, parts)
        later = "".join(rf"(?>\w*?{part})" for part in rest)
        expression = first + later if rest else ""
        yield Probe(max(parts, key=len), lesson, channel, (), expression)
