"""What every lesson format answers. A format says where its fields lie; changes/ splices them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from lessonlab.lessons.document import Document, as_written, top_level_items
from lessonlab.lessons.faults import Fault
from lessonlab.workspace.config import claude_home, lookup


class ListField(NamedTuple):
    """A list of triggers or gates in the frontmatter."""

    place: tuple[str, ...]
    """The keys that lead to it."""
    also_at_top: bool = False
    """Some runtimes also read a top-level list of its name, so a removal must reach that too."""

    @property
    def name(self) -> str:
        return self.place[-1]

    def read(self, document: Document) -> list[str]:
        items = as_written(lookup(document.fields, *self.place))
        if self.also_at_top:
            items += top_level_items(document.fields.get(self.name))
        return list(dict.fromkeys(items))


class Switch(NamedTuple):
    """A frontmatter field that retires a lesson, and its two values."""

    key: str
    active: str | bool
    retired: str | bool


class LessonFormat(ABC):
    """A kind of lesson file. A new one is a subclass, listed in registry.py."""

    noun: str
    """What a sentence calls such a file."""
    folders: tuple[str, ...]
    """Where a workspace usually keeps them, whether or not a runtime looks there."""
    lists: Mapping[str, ListField]
    """The lists that an author may have written, by name."""
    texts: tuple[str, ...] = ("title", "description")
    """The title is the first heading. Any other text is a top-level field."""
    required_texts: tuple[str, ...] = ("title",)
    """Those that an edit may not leave empty."""
    switch: Switch | None
    """How it is retired. Without a switch, the file is renamed."""
    native_reader: str = ""
    """The client that reads such files by itself, with no lesson runtime."""
    lists_ignored_because: str = ""
    """Why a runtime that loads such a file may still not read its lists."""
    untriggered_because: str = ""
    """Why a runtime may find no trigger in a sound file. Empty if that is always a mistake."""
    owns_folder: bool = False
    """It has a name of its own, and the other files in its folder belong to it."""
    leading_field: str = ""
    """The field by which its own client picks it."""

    @abstractmethod
    def claims(self, document: Document) -> bool:
        """Whether the document is in this format."""

    @abstractmethod
    def faults(self, document: Document) -> Iterable[Fault]:
        """Faults in the format's own fields. Only frontmatter that parses is asked about."""

    def lies_in_its_folder(self, document: Document) -> bool:
        """Tell whether a file is in this format's folder, the project's or the user's."""
        if _ends_in_any(document.folder, self.folders):
            return True
        # Claude Code's own folder can have any name.
        is_named_alike = f".claude/{document.folder.name}" in self.folders
        return is_named_alike and document.folder.parent == claude_home()

    def status(self, document: Document) -> str:
        return str(document.fields.get("status") or "active").strip().lower()

    def needs_runtime(self, document: Document) -> bool:
        """Whether its author counts on a lesson runtime to load it."""
        return not self.native_reader

    @property
    def editable_lists(self) -> tuple[str, ...]:
        """The lists that an item can be added to. From any list, one can be removed."""
        return tuple(self.lists)

    @property
    def editable_fields(self) -> tuple[str, ...]:
        """What an editor offers: the leading field, the lists, then the texts."""
        fields = (*self.editable_lists, *self.texts)
        return tuple(sorted(fields, key=lambda field: field != self.leading_field))

    def why_not_editable(self, field: str) -> str | None:
        if field in self.editable_fields:
            return None
        if field in self.lists:
            return self.lists_ignored_because
        return f"a {self.noun} has no `{field}`"


@lru_cache(maxsize=256)
def _ends_in_any(folder: Path, endings: tuple[str, ...]) -> bool:
    return any(map(folder.match, endings))
