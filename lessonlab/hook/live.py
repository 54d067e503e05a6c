"""One call of the hook. Whatever goes wrong, it ends in time and leaves a note for `status`."""

import fcntl
import json
import os
import signal
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from lessonlab.hook import state
from lessonlab.hook.bundle import PYTHON_FLAGS, START_FILE, Bundle
from lessonlab.hook.event import (
    BATCH,
    BEFORE,
    END,
    FAILURE,
    STOP,
    SUCCESS,
    Event,
    HookError,
    parse_event,
)
from lessonlab.hook.place import HookPlace, personal_place, shared_place
from lessonlab.hook.selection import CATEGORY_VARIABLES, CLAUDE_CODE
from lessonlab.hook.session import Answer, note_end

if TYPE_CHECKING:
    from lessonlab.hook.checking import Checking

DEADLINE_SECONDS = 9
_COMPILE_SECONDS = 6


class _OutOfTime(BaseException):
    """Not an Exception, so that nothing on the way takes it for its own."""


def _give_up(*_: object) -> None:
    raise _OutOfTime


def run_personal(installed_for: str, folder: str) -> NoReturn:
    """Answer the event on standard input. `folder` holds the state of the workspace named."""
    _run(CLAUDE_CODE, lambda: personal_place(installed_for, folder))


def run_shared(client: str = CLAUDE_CODE) -> NoReturn:
    """Answer the event on standard input, for the project whose settings have the command."""
    _run(client, lambda: shared_place(client))


def _run(client: str, find_place: Callable[[], HookPlace | None]) -> NoReturn:
    signal.signal(signal.SIGALRM, _give_up)
    signal.alarm(DEADLINE_SECONDS)
    with suppress(_OutOfTime, OSError):  # Without a state folder there is nowhere to note it.
        if place := find_place():
            _print_answer(client, *place)
        else:
            sys.stdin.buffer.read()  # Or the client would write to a closed pipe.
    os._exit(0)  # All is written, and tidying up would take a tenth of the call.


def _print_answer(client: str, root: str, folder: str) -> None:
    try:
        if reply := _answer(parse_event(sys.stdin.buffer.read(), client), root, folder):
            print(json.dumps(reply), flush=True)
    except _OutOfTime:
        state.note_error(folder, f"it gave up after {DEADLINE_SECONDS} s")
    except HookError as error:
        state.note_error(folder, str(error))
    except Exception as error:  # Its message might quote the session.
        state.note_error(folder, f"it stopped on a {type(error).__name__}")


def _answer(event: Event, root: str, folder: str) -> dict[str, object]:
    if event.name == END:
        _lock(folder, event.session)
        if log := state.read_log(folder, event.session):
            note_end(log, event, root)
            _save(folder, log)
        return {}
    bundle = _current_bundle(root, folder)
    checking = _checking(event, bundle, folder)
    if event.name in (BEFORE, STOP) and (checking is None or checking.is_idle):
        return {}
    _lock(folder, event.session)
    reply = _reply(event, bundle, checking, root, folder, bundle.header["dropout"])
    if event.name in (BATCH, BEFORE, STOP) and not reply.is_logged:
        return {}  # Only the log tells what was read, held or said before.
    if bundle.header["dropout"] and not reply.is_logged:
        # A draw that is not logged would cost a lesson and measure nothing.
        reply = _reply(event, bundle, checking, root, folder, dropout=0.0)
    answer = event.answer(reply.text) if reply.text else {}
    if reply.notice and reply.is_logged:  # Unlogged, it would come at every call.
        answer["systemMessage"] = reply.notice
    return answer


def _checking(event: Event, bundle: Bundle, folder: str) -> "Checking | None":
    if not bundle.header["checks"] or event.name not in (BEFORE, SUCCESS, FAILURE, STOP):
        return None
    from lessonlab.hook.checking import Checking  # A library with no check needs none of it.

    checking = Checking(event, bundle)
    for lesson in checking.too_slow:
        state.note_error(folder, f"a check of {bundle.facts[lesson].name} was too slow to try")
    return checking


class _Reply(NamedTuple):
    text: str
    notice: str
    is_logged: bool


def _reply(
    event: Event,
    bundle: Bundle,
    checking: "Checking | None",
    root: str,
    folder: str,
    dropout: float,
) -> _Reply:
    log = state.read_log(folder, event.session)
    if log is None:
        log = state.new_log(event.session, time.time())
        if not os.path.exists(event.transcript):
            log["blind_at"] = log["started"]
    categories = (os.environ.get(name, "").strip() for name in CATEGORY_VARIABLES)
    log["category"] = next(filter(None, categories), bundle.header["category"])
    answer = Answer(log, event, bundle, root, dropout)
    text = answer.text(checking)
    for lesson in answer.matcher.runaways.values():
        state.note_error(folder, f"a trigger of {bundle.facts[lesson].name} was too slow to try")
    return _Reply(text, answer.notice, _save(folder, log))


def _lock(folder: str, session: str) -> None:
    """Makes the session's other calls wait until this process ends, if the disk allows."""
    path = state.log_path(folder, session).removesuffix(".json") + ".lock"
    with suppress(OSError):
        state.make_private(os.path.dirname(path))
        fcntl.flock(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600), fcntl.LOCK_EX)


def _save(folder: str, log: state.Log) -> bool:
    log["updated"] = time.time()
    try:
        state.write_private(state.log_path(folder, log["session"]), json.dumps(log).encode())
    except OSError as error:
        state.note_error(folder, f"its log could not be written ({error.strerror})")
        return False
    return True


def _current_bundle(root: str, folder: str) -> Bundle:
    """While the library cannot be compiled, the last one that could serves."""
    path = os.path.join(folder, state.BUNDLE_FILE)
    bundle = Bundle.open(path)
    if bundle and bundle.is_current():
        return bundle
    if content := _compiled(root, folder):
        return Bundle(content)
    if bundle := Bundle.open(path):
        return bundle
    raise HookError("it could not load the lessons; `lessonlab check` says why")


def _compiled(root: str, folder: str) -> bytes:
    """The child stores the bundle, and prints it only if it cannot. A slow child goes on alone."""
    import subprocess  # A fifth of a warm call's time.

    child = subprocess.Popen(
        [sys.executable, *PYTHON_FLAGS, START_FILE, "--compile", root, folder],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )
    with suppress(subprocess.TimeoutExpired):
        content, _ = child.communicate(timeout=_COMPILE_SECONDS)
        return content
    return b""
