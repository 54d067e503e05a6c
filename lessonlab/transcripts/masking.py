"""Hides credentials and personal details. Transcript text is quoted only through this module.

It hides what looks like a secret, the credentials that Kingfisher's rules know, and the value of
every argument and assignment, since no pattern knows that `-a tuna` is a password. Only values that
cannot be a credential are spared.
"""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, NamedTuple

from lessonlab.text import printable

if TYPE_CHECKING:
    from kingfisher_sdk import Scanner

MASK = "[masked]"
_HOME = "~"
_PASSWORD = "passw(?:or)?d|passphrase|secret"
_SECRET_WORD = (
    rf"(?:{_PASSWORD}|token(?!iz|s)|\Bpwd|(?<=;)pwd|_pw(?![a-z])|credential|auth(?!or)|cookie"
    r"|_pass(?![a-z])|(?:api|access|private|license|account)[_-]?key"
    r"|(?<!sort)(?<!cache)(?<!primary)_key)"
)
_NAME_ENDING = rf"{_SECRET_WORD}[\w.-]{{0,40}}+"
# `token: expired` is prose. A secret after a colon is quoted, long, or has a digit or a sign in it.
_IS_SET_TO = r"""\\?["']? *+(?:=>?+(?!=)|:=|:(?= *+\\?["'])|: ++(?=\S{0,80}[\d_!@#$%^&*]|\w{16}))"""
_HARMLESS = (
    r"""\[masked|\w{1,20} \[masked|["']?\$[{(A-Z_]|[a-z_.]{1,60}[(\[]|""(?!")|''(?!')"""
    r"|(?:true|false|none|null|required|incorrect|invalid|wrong|missing|expired|empty|not|set"
    r"|stored|too|an?|the|in|to|that|str|string)(?![^\s,.;)])"
)
_SECRET_VALUE = rf"""(?!{_HARMLESS})(?:"[^"\n]*"?|'[^'\n]*'?|[^\s"',;&]+)"""
_SURE_PREFIXES = r"gh[pousr]_|github_pat_|glpat-|xox[a-z]-|[spr]k_(?:live|test)_|sk-(?:ant|proj)-"
_SURE_CAPITALS = r"(?-i:AKIA|ASIA(?=[A-Z\d]{4})|AIza|eyJ|ya29\.)"
_LIKELY_PREFIXES = "sk-|hf_|npm_|pypi-|whsec_"
# Text that looks like a credential, or like the address of a person or a machine.
_SECRETS = {
    "private key": r"()-----BEGIN [A-Z ]{0,20}PRIVATE KEY[\s\S]*?(?:-----END [A-Z ]*-----|\Z)",
    "end of a private key": r"()(?<![\w/+=])[\w/+=]++\s*+-----END [A-Z ]{0,20}PRIVATE KEY-----",
    "bearer token": r"(\bbearer )(?=\S{0,80}[\d=_]|\w{16})[\w.~+/=-]{4,}",
    "header": r"(\b(?:authorization|cookie)[\"']?: *+[\"']?+)(?!(?:\w+ )?\[masked)[^\n\"']+",
    # The hook cuts tool output at 800 characters, so a URL can end before its `@`.
    "password in a URL": r"(://[^\s:/@]{0,80}:)(?:(?!\d+/)\S{1,200}(?=@)|(?!\d+\b)[^\s/]+\s*\Z)",
    "user and password": r"(\s(?:-u|--user) ++[^\s:]{1,80}:)(?!\d+\b|\$)\S+",
    "password flag": r"(\b(?:mysql\w*|sshpass|docker login)\b[^\n&|;]{0,80}? -p ?)\S+",
    "query key": r"([?&](?:key|sig|signature|code)=)[^\s&\"']{6,}",
    "assignment": rf"({_NAME_ENDING}{_IS_SET_TO} *+\\?+){_SECRET_VALUE}",
    "stated password": rf"((?:{_PASSWORD})(?::| is) ++){_SECRET_VALUE}",
    "netrc password": r"(\blogin \S{1,80}\s+password )\S+",
    "secret option": rf"(--[a-z-]{{0,20}}(?:{_PASSWORD}|token|api-key) ++)(?!-){_SECRET_VALUE}",
    # However short, since it may have been cut.
    "known prefix": rf"()\b(?:{_SURE_PREFIXES}|{_SURE_CAPITALS})[\w.-]+",
    "likely prefix": rf"()\b(?:{_LIKELY_PREFIXES})(?=[\w-]{{0,40}}(?-i:[A-Z\d]))[\w.-]{{6,}}",
    "long random text": r"()(?<![\w+=-])(?=[\w+=-]*\d)(?=[\w+=-]{0,200}?[a-z\d]{16})[\w+=-]{24,}",
    "base64": r"()(?<![\w/+])(?-i:(?=[\w/+]*\d)(?=(?>[\w/+]*?[a-z][A-Z]){5})[A-Za-z\d/+]{40,})=*",
    "email address": r"()(?<![\w.+-])(?!git@)[\w.+-]{1,64}+@[\w-]{1,63}+\.[a-z][\w.-]*",
    "IP address": (
        r"()(?<![\w.+-])(?:[\w.+-]{1,64}+@)?(?!127\.|0\.0\.0\.0)\d{1,3}(?:\.\d{1,3}){3}(?!\.?\w)"
    ),
}

_QUOTED = r"""(?:"(?:\\.|[^"\\\n])*+"?|'[^'\n]*+'?)"""
_SHELL_WORD = rf"""(?:{_QUOTED}|\\.|[^\s"'])++"""
_VERSIONED = (
    r"(?:(?:python|sqlite|sha|base|utf-?|u?int|float|oauth|x86_|arm|amd)\d{1,3}|(?-i:TS)\d{4})"
    r"(?![^\s.,:;)])"
)
_PROSE = r"(?:is|was|and|or|for|of|with|from|on|in|to|an?|the)\s"
_CREDENTIAL_WORD = (
    r"(?:\b(?:pass(?:w(?:or)?d|phrase|code)|pwd?|pin|secret|(?-i:AUTH)|identified by)"
    r"|\B(?:(?<!by)pass(?:word)?|token|secret|_key)|(?-i:\b(?:ENV|ARG|setenv|setx) \w++))"
)
_GIT_LABEL = r"(?:error|fatal|modified|deleted):"
_JSON_KEY = r'"[a-z_]{1,30}": [\[{]'
"""One that opens an object or a list. Before a plain value, it could be a user's name."""
# Places where a credential can stand without looking like one.
_VALUES = {
    "assignment": rf"""([\w\]"'] ?(?::=|=>|=(?!=)) ?){_SHELL_WORD}""",
    "quoted field": rf"""([\w"']: *+\\?+){_QUOTED}""",
    "field on its own line": rf"(?m:(^[ \t-]*+(?!{_GIT_LABEL})[\w.-]++: ++)\S++(?=[ \t\r]*+$))",
    "element": r"(<[\w:-]++>)[^<\s]++(?=</)",
    "option": rf"((?<![^\s\"'`])--?[a-z][\w-]*+ ++)(?![-|&;<>]){_SHELL_WORD}",
    "option joined to its value": r"((?<!\S)-[a-z])(?![a-z]{1,5}\b|(?:ax|in)depth\b)[^\s=]{4,}+",
    "quoted argument": rf"([(,] ?){_QUOTED}(?= ?[,)])",
    "quoted word": rf"""((?<!\S))(?!{_JSON_KEY})(?:'[^\s']++'|"[^\s"]++")""",
    "piped text": rf"(\b(?:echo|printf) ++(?:-\w++ ++)?){_SHELL_WORD}(?= *+(?:\|(?!\|)|>))",
    "here-string": rf"(<<< *+){_SHELL_WORD}",
    "named credential": rf"({_CREDENTIAL_WORD} ++(?:is |to )?)(?!{_PROSE}|&&\s){_SHELL_WORD}",
    "letters mixed with digits": (
        rf"()(?<![\w!@#$%^&*+])(?!{_VERSIONED})"
        r"(?=[\w!@#$%^&*+]{0,80}\d)(?=[\w!@#$%^&*+]{0,80}[a-z])[\w!@#$%^&*+]{6,}+"
    ),
}
# A flag's value, a small number, a range of lines, a variable, a file type or a rule of dashes.
_NO_CREDENTIAL = re.compile(
    r"""(["']?)(?:[Tt]rue|[Ff]alse|null|None|nil|HEAD|\d{1,3}|\d{1,5},\d{1,5}p|\$\{\w+\}"""
    r"""|\*\.[a-z]{1,4}|[-=./*]*)\1[,;)]*"""
)
# These options take no value at all, or a path, a branch or a list of fields.
_BEFORE_A_PLAIN_WORD = re.compile(
    r"(?:\s--(?:oneline|stat|name-only|short|quiet|force|hard|cached|json|repo|branch|base|format)"
    r"|\s-(?:type|path)|\b(?:ls|rm|cp|wc|du|mkdir) -[a-zA-Z]+"
    r"|\bgit (?:-C|checkout -b|branch -[dD]|push -u)) \Z"
)
_PLAIN_WORD = re.compile(r"[\w./,~*-]+;?")
_LONGEST_OPTION = 20

_USER_NAME = r"""[^\s/\\"'`:;,)\]]++"""
_HOME_FOLDERS = (
    # A name on Windows can hold spaces.
    rf"\b[a-z]:[\\/]++(?:users|documents and settings)[\\/]++{_USER_NAME}"
    rf"(?:(?: {_USER_NAME}){{1,2}}(?=[\\/]))?",
    rf"(?:/mnt/[a-z]|/[a-z]|/var|/usr|/export)?/(?-i:home|Users)/{_USER_NAME}",
    rf"\\home\\++{_USER_NAME}",
    # Claude Code names a project's folder after its path.
    r"(?<=/)(?:[a-z]-)?-(?:home|users)-[^\s/-]++",
    r"(?<![\w/])~[a-z][\w.-]*+(?=/)",
)

_COLOURS = re.compile(r"\x1b\[[\d;]*m")
_READ_BEFORE = 1000
_READ_AFTER = 250
"""Characters read past a stretch's ends, because half a secret looks like none."""
_KEY_START = "-----BEGIN "
_LONGEST_KEY = 8000
_BLOCK = 256
"""What is read starts and ends at a multiple of this, so the next keystroke reads the same."""
_REMEMBERED = 512
_LOADING = Lock()


@cache
def _compiled(rule: str) -> re.Pattern[str]:
    """Compile a rule at first use, since most commands quote nothing."""
    return re.compile(rule, re.IGNORECASE)


class _Hidden(NamedTuple):
    """A stretch of the text, and what is shown in its place."""

    start: int
    end: int
    stand_in: str = MASK


class Quote(NamedTuple):
    """A hit and the text on each side of it, masked."""

    before: str
    hit: str
    after: str


class Masking:
    """Finds what to hide in `text[start:end]`, so that any part of that can be cut out."""

    def __init__(self, text: str, start: int, end: int) -> None:
        key = text.rfind(_KEY_START, max(start - _LONGEST_KEY, 0), start)
        first = max(start - _READ_BEFORE, 0)
        if 0 <= key < first:
            first = key
        last = end + _READ_AFTER
        self._offset = first - first % _BLOCK
        self._read = text[self._offset : last - last % _BLOCK + _BLOCK]
        self._plain = as_plain_text(self._read)
        self._hidden = _hidden_in(self._plain, Path.home())

    def between(self, start: int, end: int) -> str:
        """Return the masked form of `text[start:end]`, without colour codes."""
        at = start = self._plain_index(start)
        end = self._plain_index(end)
        shown = []
        for hidden in self._hidden:
            if max(hidden.start, start) < min(hidden.end, end):
                shown += [self._plain[at : hidden.start], hidden.stand_in]
                at = hidden.end
        shown.append(self._plain[at:end])
        return "".join(shown)

    def across(self, index: int) -> str:
        """Return what stands for a hidden stretch that a cut here would split, if there is one."""
        at = self._plain_index(index)
        return next((each.stand_in for each in self._hidden if each.start < at < each.end), "")

    def _plain_index(self, index: int) -> int:
        index -= self._offset
        if len(self._plain) == len(self._read):
            return index
        return len(as_plain_text(self._read[:index]))


def masked(text: str, length: int | None = None) -> str:
    """Return a text, or its first `length` characters, as it may be shown or shared."""
    end = len(text) if length is None else length
    return Masking(text, 0, end).between(0, end)


def quote(text: str, start: int, end: int, side: int, known: Iterable[str] = ()) -> Quote:
    """Quote the hit `text[start:end]`, with up to `side` characters on each side.

    A hit that is one of the `known` texts, such as a lesson's keywords, gives nothing away.
    """
    first = max(start - side, 0)
    masking = Masking(text, first, end + side)
    before = masking.between(first, start)
    after = masking.between(end, end + side)
    hit = text[start:end]
    split = masking.across(start), masking.across(end)
    if hit.strip().lower() in {each.strip().lower() for each in known} and _HOME not in split:
        return Quote(before, hit, after)
    # What is hidden across an end of the hit is shown once, in the hit.
    hit = masking.between(start, end)
    return Quote(before.removesuffix(split[0]), hit, after.removeprefix(split[1]))


def load_rules() -> "Scanner":
    """Load Kingfisher's rules, once. The first time on a machine takes a few seconds."""
    with _LOADING:
        return _scanner()


def as_plain_text(text: str) -> str:
    """Remove controls and colour codes, which can stand between a name and its secret."""
    return printable(_COLOURS.sub("", text))


@lru_cache(maxsize=_REMEMBERED)
def _hidden_in(text: str, home: Path) -> list[_Hidden]:
    if not text:
        return []
    return _merged([*_found_by_rules(text), *_home_folders(text, home), *_known_credentials(text)])


def _found_by_rules(text: str) -> Iterator[_Hidden]:
    for rule in _SECRETS.values():
        for found in _compiled(rule).finditer(text):
            yield _Hidden(found.end(1), found.end())
    for place, rule in _VALUES.items():
        for found in _compiled(rule).finditer(text):
            if not _is_harmless(place, text, found.end(1), found.end()):
                yield _Hidden(found.end(1), found.end())


def _is_harmless(place: str, text: str, start: int, end: int) -> bool:
    """Tell whether the value at a place of `_VALUES` cannot be a credential."""
    is_plain = place == "option" and _PLAIN_WORD.fullmatch(text, start, end)
    if is_plain and _BEFORE_A_PLAIN_WORD.search(text, max(start - _LONGEST_OPTION, 0), start):
        return True
    return place != "named credential" and bool(_NO_CREDENTIAL.fullmatch(text[start:end]))


def _home_folders(text: str, own_home: Path) -> Iterator[_Hidden]:
    """Find any user's home folder, on any system."""
    for found in _compiled("|".join(_HOME_FOLDERS)).finditer(text):
        yield _Hidden(found.start(), found.end(), _HOME)
    if own_home.name:
        for found in re.finditer(rf"{re.escape(str(own_home))}(?![\w-])", text):
            yield _Hidden(found.start(), found.end(), _HOME)


def _known_credentials(text: str) -> Iterator[_Hidden]:
    content = text.encode(errors="replace")
    for finding in load_rules().scan(content):
        place = finding.to_dict()["location"]
        start = len(content[: place["start_offset"]].decode(errors="ignore"))
        end = len(content[: place["end_offset"]].decode(errors="replace"))
        yield _Hidden(start, end)


@cache
def _scanner() -> "Scanner":
    """Build Kingfisher's scanner. It is offline: only its Validator and Revoker make requests."""
    # Only quoting should pay for these imports.
    from kingfisher_sdk import Rules, Scanner

    from lessonlab.workspace.storage import cache_root, make_private

    compiled = cache_root() / "masking-rules"
    with suppress(OSError):  # Without a cache, the rules are compiled each time.
        make_private(compiled)
    return Scanner(Rules(confidence="low", cache_dir=compiled))


def _merged(stretches: Iterable[_Hidden]) -> list[_Hidden]:
    """Sort the stretches, and join those that overlap."""
    merged: list[_Hidden] = []
    for stretch in sorted(stretches, key=lambda stretch: (stretch.start, -stretch.end)):
        if not merged or stretch.start >= merged[-1].end:
            merged.append(stretch)
        elif stretch.end > merged[-1].end:
            merged[-1] = _Hidden(merged[-1].start, stretch.end)
    return merged
