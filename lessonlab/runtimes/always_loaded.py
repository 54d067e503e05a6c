"""Gives the clients a snapshot's files, with their frontmatter read as lessons' is."""

from functools import partial

from lessonlab.lessons.document import Document
from lessonlab.lessons.files import Files
from lessonlab.lessons.native import scope_of
from lessonlab.runtimes.snapshot import Snapshot
from lessonlab.workspace.always_loaded import Contents, LoadedFile


def contents_of(snapshot: Snapshot) -> Contents:
    """Return the files as they are in a snapshot."""
    files = snapshot.files
    return Contents(snapshot.workspace, partial(_is_scoped, files), files.changes)


def _is_scoped(files: Files, file: LoadedFile) -> bool:
    folder = file.path.parent
    document = Document.read(files, folder, files.entry(folder, str(file.path), file.real))
    return not scope_of(document).is_always
