"""Edits to lessonlab.toml, and to its `[hook]` table. Comments and all other lines stay."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import msgspec
import tomlkit

from lessonlab.changes.plan import Plan
from lessonlab.errors import LabError
from lessonlab.lessons.document import BOM
from lessonlab.workspace.settings import SETTINGS_FILE, HookValue, hook_value


class SettingEdit(msgspec.Struct, frozen=True):
    """A new value for one key of `[hook]`."""

    key: str
    value: HookValue


def setting_edits(values: Mapping[str, object]) -> list[SettingEdit]:
    """Checked edits, as from a what-if's `settings`."""
    try:
        return [SettingEdit(key, hook_value(key, value)) for key, value in values.items()]
    except LabError as error:
        raise LabError(f"Cannot change the hook's settings: {error}.") from None


def apply_settings(plan: Plan, edits: Sequence[SettingEdit]) -> None:
    saved = plan.workspace.settings.hook
    changing = [edit for edit in edits if edit.value != getattr(saved, edit.key)]
    if changing:
        edit_settings(plan, partial(_set_values, edits=changing))


def _set_values(document: tomlkit.TOMLDocument, edits: Sequence[SettingEdit]) -> None:
    table = document.setdefault("hook", tomlkit.table())
    for edit in edits:
        table[edit.key] = list(edit.value) if isinstance(edit.value, tuple) else edit.value


def edit_settings(plan: Plan, change: Callable[[tomlkit.TOMLDocument], None]) -> None:
    """Plan a change to the parsed lessonlab.toml."""

    def rewritten(text: str) -> str:
        bom = BOM if text.startswith(BOM) else ""
        is_crlf = "\r\n" in text and text.count("\r\n") == text.count("\n")
        source = text.removeprefix(BOM)
        if "\r" in source.replace("\r\n", ""):
            raise LabError(f"{SETTINGS_FILE} has a lone carriage return. Save it with LF or CRLF.")
        document = tomlkit.parse(source.replace("\r\n", "\n") if is_crlf else source)
        change(document)
        written = tomlkit.dumps(document)
        return bom + (written.replace("\n", "\r\n") if is_crlf else written)

    plan.rewrite(plan.workspace.root / SETTINGS_FILE, rewritten)
