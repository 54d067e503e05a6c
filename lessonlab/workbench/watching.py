"""Tells a front end when the files behind its figures have changed."""

import os
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import NamedTuple

import watchfiles

from lessonlab.errors import LabError
from lessonlab.workbench.core import Workbench
from lessonlab.workbench.watched_paths import Changed, WatchedPath

CALM_SECONDS = 6.0
_APPENDED_TO = (Changed.LOGS, Changed.TRANSCRIPTS)
_POLL_MILLISECONDS = 2000
_FIRST_YIELD_MILLISECONDS = 100
_RETRY_SECONDS = 1.0


class _Event(NamedTuple):
    path: Path
    came_or_went: bool


class _News(NamedTuple):
    """A message to the watcher's thread. An empty one only wakes it."""

    events: tuple[_Event, ...] = ()
    after_gap: bool = False
    """Changes may have happened while nothing was listening."""


class _Watch(NamedTuple):
    """Existing folders that share one listener."""

    folders: frozenset[Path]
    recursive: bool


class _Listener:
    """A thread that passes on what watchfiles sees in some folders."""

    def __init__(self, watch: _Watch, post: Callable[[_News], None]) -> None:
        self._watch = watch
        self._post = post
        self.stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, name="listener", daemon=True)
        self.thread.start()

    def _run(self) -> None:
        force_polling = None
        while not self.stopping.is_set():
            try:
                self._listen(force_polling)
            except (OSError, RuntimeError) as error:
                # Past the system's limit on watches, or below a closed folder, polling still works.
                if not isinstance(error, FileNotFoundError):
                    force_polling = True
                self._post(_News(after_gap=True))
                self.stopping.wait(_RETRY_SECONDS)

    def _listen(self, force_polling: bool | None) -> None:
        batches = watchfiles.watch(
            *self._watch.folders,
            recursive=self._watch.recursive,
            watch_filter=None,
            stop_event=self.stopping,
            force_polling=force_polling,
            poll_delay_ms=_POLL_MILLISECONDS,
            # Its first yield is the only sign that it has begun to listen.
            yield_on_timeout=True,
            rust_timeout=_FIRST_YIELD_MILLISECONDS,
        )
        is_first = True
        for batch in batches:
            events = tuple(
                _Event(Path(path), came_or_went=change != watchfiles.Change.modified)
                for change, path in batch
            )
            if events or is_first:
                self._post(_News(events, after_gap=is_first))
            is_first = False


class Watcher:
    """Calls `report`, on a thread of its own, with each kind of file that needs reading again.

    It follows the workbench through reloads, and keeps quiet about lessons that the workbench
    wrote itself. A running agent keeps appending to its logs and transcript, so these are
    reported `calm_seconds` after the first write, once for all the writes in that time.
    """

    def __init__(
        self,
        workbench: Workbench,
        report: Callable[[Changed], object],
        calm_seconds: float = CALM_SECONDS,
    ) -> None:
        self._workbench = workbench
        self._report = report
        self._calm_seconds = calm_seconds
        self._inbox: SimpleQueue[_News] = SimpleQueue()
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="watcher", daemon=True)
        self._places: set[WatchedPath] = set()
        self._places_are_stale = True
        self._anchors: dict[WatchedPath, Path] = {}
        self._listeners: dict[_Watch, _Listener] = {}
        self._due: dict[Changed, float] = {}

    def start(self) -> None:
        self._workbench.after_reload = self._follow_reload
        self._thread.start()

    def stop(self) -> None:
        """Stop watching, and wait for a `report` that is under way. None follows."""
        self._stopping.set()
        self._inbox.put(_News())
        if self._thread.is_alive():
            self._thread.join()

    def _follow_reload(self) -> None:
        self._places_are_stale = True
        self._inbox.put(_News())

    def _run(self) -> None:
        try:
            while not self._stopping.is_set():
                self._update_listeners()
                with suppress(Empty):
                    self._take(self._inbox.get(timeout=self._seconds_until_due()))
                self._report_due()
        finally:
            self._dismiss(self._listeners)

    def _update_listeners(self) -> None:
        if self._places_are_stale:
            self._places_are_stale = False
            self._places = self._workbench.places()
        anchors = _anchors_of(self._places)
        for place, anchor in anchors.items():
            # Its listener is about to be replaced, perhaps before it has told of the new folder.
            if self._anchors.get(place, anchor) != anchor:
                self._schedule(place.kind)
        self._anchors = anchors
        wanted = _watches_for(anchors)
        self._dismiss(self._listeners.keys() - wanted)
        for watch in wanted - self._listeners.keys():
            self._listeners[watch] = _Listener(watch, self._inbox.put)

    def _dismiss(self, watches: Iterable[_Watch]) -> None:
        listeners = [self._listeners.pop(watch) for watch in list(watches)]
        for listener in listeners:
            listener.stopping.set()
        for listener in listeners:
            listener.thread.join()

    def _take(self, news: _News) -> None:
        paths = {event.path for event in news.events}
        came_or_went = {event.path for event in news.events if event.came_or_went}
        for place in self._places:
            if _is_within(place.folder, came_or_went) or any(map(place.holds, paths)):
                self._schedule(place.kind)
        if news.after_gap:
            # Only these kinds can be compared with what was read.
            for kind in (Changed.CONFIGURATION, Changed.LESSONS, Changed.TRANSCRIPTS):
                self._schedule(kind)
        # A folder that is made anew keeps its name, but not its watch.
        self._dismiss(
            watch
            for watch in self._listeners
            if any(_is_within(folder, came_or_went) for folder in watch.folders)
        )

    def _schedule(self, kind: Changed) -> None:
        delay = self._calm_seconds if kind in _APPENDED_TO else 0
        self._due.setdefault(kind, time.monotonic() + delay)

    def _seconds_until_due(self) -> float | None:
        if not self._due:
            return None
        return max(min(self._due.values()) - time.monotonic(), 0)

    def _report_due(self) -> None:
        now = time.monotonic()
        for kind in [kind for kind, due in self._due.items() if due <= now]:
            del self._due[kind]
            if kind in _APPENDED_TO and not self._workbench.history_is_read:
                # A busy agent would otherwise restart a long first reading for ever.
                self._schedule(kind)
            elif self._is_outdated(kind) and not self._stopping.is_set():
                self._report(self._cause_of(kind))

    def _cause_of(self, kind: Changed) -> Changed:
        """Name what changed. A new configuration may be seen first as outdated lessons."""
        if kind is Changed.LESSONS and self._workbench.configuration_is_outdated():
            return Changed.CONFIGURATION
        return kind

    def _is_outdated(self, kind: Changed) -> bool:
        workbench = self._workbench
        try:
            match kind:
                case Changed.CONFIGURATION:
                    with workbench.write_lock:
                        return workbench.configuration_is_outdated()
                case Changed.LESSONS:
                    with workbench.write_lock:
                        lessons = workbench.lessons_are_outdated()
                        return lessons or workbench.scenarios_are_outdated()
                case Changed.TRANSCRIPTS:
                    return workbench.saved.history.outdated()
                case Changed.LOGS:
                    return True
        except (LabError, OSError):
            return False  # The front end met the same fault when it read these files.


def _is_within(folder: Path, others: set[Path]) -> bool:
    return folder in others or not others.isdisjoint(folder.parents)


def _anchors_of(places: Iterable[WatchedPath]) -> dict[WatchedPath, Path]:
    """Where to listen for each place. A missing folder is awaited from the nearest one above."""
    anchors = {}
    for place in places:
        existing = filter(os.path.isdir, [place.folder, *place.folder.parents])
        if anchor := next(existing, None):
            anchors[place] = anchor
    return anchors


def _watches_for(anchors: dict[WatchedPath, Path]) -> set[_Watch]:
    """Plan one watch for each kind's trees, so that renewing one does not walk the others."""
    trees: dict[Changed, set[Path]] = defaultdict(set)
    single_folders: set[Path] = set()
    for place, anchor in anchors.items():
        if anchor == place.folder and place.pattern is None:
            trees[place.kind].add(anchor)
        else:
            single_folders.add(anchor)
    watches = {_Watch(frozenset(folders), recursive=True) for folders in trees.values()}
    return watches | {_Watch(frozenset(single_folders), recursive=False)}
