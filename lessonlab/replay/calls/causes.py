"""Reduces an error to its cause: its telling line, with paths, numbers and names taken out."""

import re
from collections.abc import Collection, Container
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from lessonlab.matching.relevance.english import STOP_WORDS
from lessonlab.replay.calls.actions import ParsedCall
from lessonlab.text import one_line

GAP = "…"
"""Stands where something particular was taken out."""
_END_CHARACTERS = 2500
_LINE_CHARACTERS = 300
_EXCERPT_CHARACTERS = 400
_REMEMBERED = 1024
_FORM_WORDS = 20
_REASON_WORDS = 60
_SENTENCE_CHARACTERS = 8
_SENTENCE_WORDS = 4
"""A shorter first sentence, such as "Command failed.", does not tell the cause."""


class FailureKind(IntEnum):
    """The three lists that failures are kept in."""

    MISTAKE = 0
    STOP = 1
    """The user rejected a call or interrupted, or the client's permissions denied one."""
    ROUTINE = 2
    """A red test, lint run or build, or a search that found nothing."""

    @property
    def label(self) -> str:
        return self.name.lower()


class Cause(NamedTuple):
    """What failures have in common. Two with equal causes are one row."""

    sort: FailureKind
    form: str
    program: str = ""
    """Only where the form alone would merge different causes."""

    @property
    def is_absence(self) -> bool:
        """Whether the error says that something is not there."""
        return bool(_ABSENT.search(self.form))


class ParsedError(NamedTuple):
    """One error, read."""

    cause: Cause
    action: str
    """The tool or program that failed."""
    excerpt: str
    name: str = ""
    """The particular thing that the error is about."""


class GeneralForm(NamedTuple):
    """A text's general form, and the names that were taken out of it."""

    form: str
    names: list[str]


_COLOURS = re.compile(r"\x1b\[[\d;]*[A-Za-z]")
_CHECK = re.compile(
    r"test|lint|\b(?:spec|rspec|jest|tox|nox|check|checks|build|compile|vet|fmt|gofmt|tsc|mypy|ruff"
    r"|pyright|flake8|clippy|shellcheck|typecheck|pre-commit|make|mvn|gradlew?|gcc|clang|verify)\b"
)
# `re` skips quickly to a known first character, but tries alternatives at every place.
_FINDINGS = (
    r"FAIL(?<!\wFAIL)(?:ED)?\b",
    r"AssertionError",
    r"\.(?<=\w\.)[a-z]{1,4}(?::\d+:|\(\d+,\d+\))",
    r"\t(?:fail|pending)\t",
    r"error\[E\d+\]",
    r"ould reformat(?<=[Ww]ould reformat)",
    r"\d(?<!\w\d)\d*+ (?:(?:tests? )?failed|failing|failures?|issues?|problems?|errors?)\b",
)
_FIND_FINDINGS = [re.compile(finding).search for finding in _FINDINGS]
_HUSKY_FAILURE = re.compile(r"husky - pre-commit .* \(?code (?!12[67])")
"""Codes 126 and 127 say that the hook could not start its program."""
_VIEWERS = {"rg", "grep", "cat", "ls", "sed", "head", "tail", "find", "nl", "wc"}
"""They are no checks, whatever the files that they show are called."""
_ASIDE = re.compile(
    r"(?i:hint|warning|note|usage):|Traceback |File \"|at |[-=#*>${╭╰]"
    r"|(?:See|Run|Try|Use|For more) "
)
_PROGRESS = re.compile(
    r"\[(?:STARTED|COMPLETED|SKIPPED|INFO|\d+/\d+)\]|\(pass\)|[✓✔]|ok |PASS|Already up.to.date"
    r"|\W*\d+%|\W*[A-Z][a-z]+ing\b.*(?:\.\.\.|…|\d%)"
)
"""A step that is announced, or that went well."""
_BANNER = re.compile(r"\W*[\w.-]+(?: [\w-]+ v| v?)\d+\.\d+\.\d+\S*(?: \(.*\))?")
_AFTER_JSON = re.compile(r"\}(?=[a-z]+: )")
"""`gh` prints its error straight after the response."""
_BOX_SIDE = re.compile("│ ?")
"""Programs made with Typer or Rich print their error in a box."""
_HOOK_COMMAND = re.compile(r"\[(.*?)\]: ", re.DOTALL)
_HOOK_FILE = re.compile(r"[\w-]+\.(?:sh|py|[cm]?js|ts|rb)\b")
_TROUBLE = (
    r"errors?|ERR|fatal|failed|failure|cannot|can't|could not|couldn't|unable|denied|refused"
    r"|rejected|invalid|illegal|unknown|unrecognized|unexpected|missing|not found|no such"
    r"|no matches|not exist|not allowed|not permitted|timed out|exceeds?|already|ignored"
)
_UNSPACED_TROUBLE = (
    "错误|錯誤|失败|失敗|无法|無法|找不到|不存在|超时|拒绝|エラー|できません|見つかりません"
)
_SHELL_PREFIX = re.compile(r"^(?:\(eval\)|(?:\S*/)?(?:ba|da|k|z)?sh):(?: ?(?:line )?\d+:)? ")
_TELLING_LINES = (
    re.compile(r"^(?:[\w.]+(?:Error|Exception)|fatal|[Ee]rror|ERROR|panic): +\S"),
    _SHELL_PREFIX,
    re.compile(rf"\b(?:{_TROUBLE})\b|{_UNSPACED_TROUBLE}", re.IGNORECASE),
    re.compile(r"^(?:CONFLICT|[Nn]o |[Nn]othing )"),
)
"""The best kind first."""
_MISUSE = re.compile(
    r"(?:unknown|unrecognized|invalid|illegal) (?:flag|option|argument|command)|^usage|accepts at"
    r"|timed out",
    re.IGNORECASE,
)
_NO_SUCH_FILE = re.compile(r"no such file or directory", re.IGNORECASE)
_NO_SUCH_COMMAND = re.compile(r"command not found")
_ABSENT = re.compile(r"not exist|no such file|file not found", re.IGNORECASE)

_COMMIT_SUBJECT = re.compile(r"(?<=\b[\da-f]{7})\.\.\. .*|(?<=\b[\da-f]{8})\.\.\. .*")
_SENTENCE_END = re.compile(r"(?<=[^\s.])\. +(?=[A-Z])")
_UNSPACED = "\u0e01-\u0e4e\u3005\u3041-\u30fa\u30fc\u3400-\u9fff"
"""The letters of Thai, Japanese and Chinese, which have no spaces between words."""
_UNSPACED_RUN = re.compile(f"[{_UNSPACED}]+")
_LETTER = rf"[^\W{_UNSPACED}]"
_QUOTED = r""""[^"]*"|'[^']*'|`[^`']*[`']|‘[^’]*’|“[^”]*”|「[^」]*」|『[^』]*』"""
_WIDE_PUNCTUATION = "，。、：；！？（）【】"
_SPACED_WORD = rf"(?:[/\\][{_UNSPACED}]*|[^\s(),;{_WIDE_PUNCTUATION}{_UNSPACED}])+"
_TOKEN = re.compile(rf"(?<!{_LETTER})(?:{_QUOTED})(?!{_LETTER})|{_SPACED_WORD}")
_QUOTES = "'\"`‘’“”「」『』"
_QUOTED_COMMAND = re.compile(r"""[`'"][a-z -]{2,40}[`'"]""")
_PUNCTUATION = ".:!?[]{}<>"
_ORDINARY = re.compile(r"[^\W\d]+(?:['-][^\W\d]+)*")
_NUMBER = re.compile(r"\d|[\da-f]{7,}$")
_IDENTIFIER = re.compile(r"[a-z][A-Z]|[A-Z]_[A-Z]|^_|^.{31}")
_KIND_OF_ERROR = re.compile(rf"(?i:{_TROUBLE})|[\w.]+(?:Error|Exception)|(?:TS|E)\d{{3,4}}|==")
_STATUS = re.compile(r"(?:HTTP|status|status code|error):? $", re.IGNORECASE)
_BEFORE_A_NAME = re.compile(
    r"\b(?:user|username|host|hostname|database|role|branch|table|column|bucket|account|module"
    r"|package|named|project|repository|namespace|container|service|task|skill|customer|tenant"
    r"|password|denied to|denied for|connect to):? $",
    re.IGNORECASE,
)
_INSIDE_A_SENTENCE = re.compile(r"\b[a-z]+ (?:[A-Z][a-z]+ )*$")
_NAME_AT_THE_END = re.compile(r"(?:\w \w+|undefined): $")
_COMMON_WORDS = frozenset([*STOP_WORDS.split(), "named"])
_GAPS = re.compile(rf"{GAP}(?:[ ,:]*{GAP})+")


def parse_error(action: ParsedCall, complaint: str) -> ParsedError:
    """Find the cause of a failed call in its error."""
    text = _COLOURS.sub("", _ends(complaint)).strip()
    if check := _failed_check(action, text):
        cause = Cause(FailureKind.ROUTINE, "reports problems", check)
        return ParsedError(cause, check, text[-_EXCERPT_CHARACTERS:])
    line = _telling_line(text, action) or _last_words(text)
    program = action.name_in(line)
    general = _general_gist(line, frozenset(value for value in action.values if value in line))
    excerpt = _excerpt(text, line)
    if not general.form.strip(GAP + _PUNCTUATION + " -"):
        return ParsedError(
            Cause(FailureKind.ROUTINE, "fails with no message", program), program, excerpt
        )
    names = general.names
    if _ABSENT.search(line) and action.target:
        names = [action.target]
    name = _last_part(names[-1]) if names else ""
    return ParsedError(_cause(general.form, program), program, excerpt, name)


def parse_hold(action: ParsedCall, complaint: str) -> ParsedError:
    """Find the cause of a call that a hook stopped: that hook, and the whole of its reason."""
    reason = _COLOURS.sub("", _ends(complaint)).strip()
    hook = "hook"
    if command := _HOOK_COMMAND.match(reason):
        reason = reason[command.end() :]
        hook = " ".join([hook, *_HOOK_FILE.findall(command[1][-_LINE_CHARACTERS:])[-1:]])
    excerpt = reason[:_EXCERPT_CHARACTERS]
    lines = (one_line(line).removesuffix(".") for line in excerpt.splitlines())
    general = general_form(f" {GAP} ".join(filter(None, lines)), action.values, is_reason=True)
    form = general.form.strip(f"{GAP} ") or "gives no reason"
    return ParsedError(Cause(FailureKind.MISTAKE, form, hook), action.programs[0], excerpt)


@lru_cache(maxsize=_REMEMBERED)
def _general_gist(line: str, values: frozenset[str]) -> GeneralForm:
    """Generalise a line. It is remembered, since most errors are a client's own few sentences."""
    return general_form(_gist(line), values)


def _cause(form: str, program: str) -> Cause:
    """Make a form into a cause, merging the many ways to say that something is missing."""
    if _NO_SUCH_FILE.search(form):
        return Cause(FailureKind.MISTAKE, "No such file or directory")
    if _NO_SUCH_COMMAND.search(form):
        return Cause(FailureKind.MISTAKE, "command not found")
    return Cause(FailureKind.MISTAKE, form, program if _MISUSE.search(form) else "")


def _ends(text: str) -> str:
    if len(text) <= 2 * _END_CHARACTERS:
        return text
    head, _, _ = text[:_END_CHARACTERS].rpartition("\n")
    _, _, tail = text[-_END_CHARACTERS:].partition("\n")
    return f"{head or text[:_LINE_CHARACTERS]}\n{tail}"


def _failed_check(action: ParsedCall, text: str) -> str:
    """Name the program, if it is a check that ran and found something, and not one that broke."""
    if "\n- hook id: " in text or _HUSKY_FAILURE.search(text):
        return "pre-commit"
    if not _CHECK.search(action.script):
        return ""
    if not (any(find(text) for find in _FIND_FINDINGS) or _is_report(text, action)):
        return ""
    programs = [program for program in action.programs if program not in _VIEWERS]
    return next(filter(_CHECK.search, programs), programs[0] if programs else "")


def _is_report(text: str, action: ParsedCall) -> bool:
    """Whether a check printed several things, and none says that the check itself broke."""
    return not _telling_line(text, action) and len(_statements(text)) > 1


def _telling_line(text: str, action: ParsedCall) -> str:
    """Find the line that names the trouble. A tool's own error has it first."""
    lines = [line.strip() for line in _lines(text)]
    if not action.is_shell:
        lines = [line for line in lines if not line.startswith("#")] or lines
        is_unfinished = bool(lines) and lines[0].endswith(":")
        return " ".join(lines[: 2 if is_unfinished else 1])
    candidates = [line for line in lines if not (_ASIDE.match(line) or _PROGRESS.match(line))]
    if "Traceback (most recent call last)" in text:
        candidates.reverse()
    for pattern in _TELLING_LINES:
        if found := next(filter(pattern.search, candidates), None):
            return found
    return ""


def _lines(text: str) -> list[str]:
    lines = _BOX_SIDE.sub("", _AFTER_JSON.sub("}\n", text)).splitlines()
    return [line[:_LINE_CHARACTERS].rstrip() for line in lines if line[:_LINE_CHARACTERS].strip()]


def _statements(text: str) -> list[str]:
    """Return the lines of a command's output, without progress lines and banners."""
    return [line for line in _lines(text) if not _is_progress(line.lstrip())]


def _is_progress(line: str) -> bool:
    return bool(line.endswith(("...", "…")) or _PROGRESS.match(line) or _BANNER.fullmatch(line))


def _last_words(text: str) -> str:
    """Return what a command said last, before any details or advice. It stops at its error."""
    lines = _statements(text)
    main = [line for line in lines if not (line[0].isspace() or _ASIDE.match(line))]
    return main[-1] if main else "".join(lines[:1]).strip()


def _gist(line: str) -> str:
    """Strip a line of the shell's prefix, a commit's subject, and the advice after the error."""
    line = _COMMIT_SUBJECT.sub("", _SHELL_PREFIX.sub("", one_line(line)))
    for end in _SENTENCE_END.finditer(line):
        if line.count(" ", 0, end.start()) + 1 >= _SENTENCE_WORDS:
            return line[: end.start()]
    end_of_unspaced = line.find("。", _SENTENCE_CHARACTERS)
    return line[:end_of_unspaced] if end_of_unspaced > 0 else line.removesuffix(".")


def _excerpt(text: str, line: str) -> str:
    start = max(text.find(line), 0)
    if start + len(line) <= _EXCERPT_CHARACTERS // 2:
        start = 0
    return text[start : start + _EXCERPT_CHARACTERS]


def general_form(line: str, values: Collection[str], *, is_reason: bool = False) -> GeneralForm:
    """Take the particular things out of a line.

    `values` are the call's arguments: a word that repeats one is a name, however plain.
    A hook's reason is a fixed text, so it keeps more words, and the commands that it quotes.
    """
    names = sorted(value for value in values if value in line and _UNSPACED_RUN.fullmatch(value))
    for name in names:
        line = line.replace(name, GAP)

    def generalised(token: re.Match[str]) -> str:
        word = token[0].strip(_PUNCTUATION)
        if not word or _is_general(word, token, values):
            return token[0]
        name = token[0].lstrip("[{<").rstrip(_PUNCTUATION).strip(_QUOTES)
        if is_reason and _QUOTED_COMMAND.fullmatch(word) and name not in values:
            return token[0]
        if name.strip(GAP) and not _NUMBER.match(name):
            names.append(name)
        ending = token[0][-1]
        is_closing = ending == "]" and "[" not in token[0]
        return GAP + ending if ending == ":" or is_closing else GAP

    form = _GAPS.sub(GAP, _TOKEN.sub(generalised, line))
    most_words = _REASON_WORDS if is_reason else _FORM_WORDS
    return GeneralForm(" ".join(form.split()[:most_words]), names)


def _is_general(word: str, token: re.Match[str], values: Container[str]) -> bool:
    before = token.string[: token.start()]
    if _is_vocabulary(word):
        return True
    if word.isdigit():
        return len(word) == len("404") and bool(_STATUS.search(before))
    if token[0].startswith(".") or not _ORDINARY.fullmatch(word) or _IDENTIFIER.search(word):
        return False
    if word in values or _BEFORE_A_NAME.search(before):
        return False
    if word.istitle() and _INSIDE_A_SENTENCE.search(before):
        return False
    if token.end() == len(token.string):
        return not _NAME_AT_THE_END.search(before)
    # As in `cat: notes: Is a directory`, and `rg: command not found`.
    if token[0].endswith(":"):
        is_missing_command = token.string.startswith(" command not found", token.end())
        return not (before.endswith(": ") or is_missing_command)
    return True


def echoed_words(form: str, action: ParsedCall) -> list[str]:
    """The words of a form that stand anywhere in the call, as in a message or a here-document.

    That can be chance, so they do not split a cause. They are only kept out of what is committed.
    """
    return action.words_among(_telling_words(form))


@lru_cache(maxsize=_REMEMBERED)
def _telling_words(form: str) -> list[str]:
    return [word for word in re.findall(r"\w+", form) if not _is_vocabulary(word)]


def _is_vocabulary(word: str) -> bool:
    return word.lower() in _COMMON_WORDS or bool(_KIND_OF_ERROR.fullmatch(word))


def _last_part(path: str) -> str:
    """A path's last name, without any line number."""
    last = re.split(r"[/\\]", path.rstrip("/\\"))[-1][:_LINE_CHARACTERS]
    last = re.sub(r"(?::\d+)+$", "", last)
    return last if any(map(str.isalpha, last)) else ""
