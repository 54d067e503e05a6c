"""The phrases of a lesson that its maintainer might have written as keywords."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from functools import cached_property

from lessonlab.advice.keywords import wording
from lessonlab.advice.keywords.wording import FILLERS, LONGEST
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library

_BODY_CHARACTERS = 20_000
_APPENDIX = re.compile(r"(?mi)^## (?:Related|Origin|References|See also)")
_FENCE = re.compile(r"(?ms)^[ \t]*```[ \t]*(\w*)[^\n]*\n(.*?)^[ \t]*```")
_SHELLS = ("", "bash", "sh", "shell", "console", "zsh", "text", "txt")
_SPAN = re.compile(r"`([^`\n]+)`")
_QUOTED = re.compile(r'["“「]([^"”」\n]+)["”」]')
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
_COMMAND_BREAK = re.compile(r"\n|&&|\|\|?|;|\$\(|[()]")
_COMMAND = re.compile(
    r"\s*(?:\$ |sudo |[A-Z_]+=\S* )*"
    r"(?P<name>[a-z][a-z0-9-]+(?: [a-z][a-z-]*(?=\s|$)){0,3})(?=\s|$)"
    r"(?P<option> (?:--?[A-Za-z][\w-]*|\.(?=\s|$)))?"
)
_LONG_FLAG = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+)+")
_NAME = re.compile(r"[\w.-]*[a-z][_.-][a-z][\w.-]*")
_ERROR_WORDS = re.compile(
    r"error|fatal|fail|cannot|can't|could not|not found|no such|no module|denied|unable|invalid"
    r"|refused|rejected|timed out|exception|not a |does not|did not|unknown|unexpected|exit code"
)
_EXCEPTION = re.compile(r"\b(?:[A-Z][a-z]+){2,}(?:Error|Exception)\b")
_ERROR_LINE = re.compile(r"(?im)^.*?\b(?:\w*error|fatal|bash): (.+)")
_VARIABLE_PART = re.compile(r"""\S*[/<>{}$*=…]\S*|\.\.\.|(?<!\w)['"][^'"]*['"]|[:,.!] |[()\[\]]""")
_PLACEHOLDERS = frozenset({"correct", "wrong", "good", "bad", "example", "foo", "bar", "e.g"})


class Kind(Enum):
    """What sort of phrase a keyword is. The value says so to the user."""

    ERROR = "an error message that the lesson quotes"
    COMMAND = "a command in the lesson"
    FLAG = "a flag in the lesson"
    NAME = "a name in the lesson"
    TERM = "one of the lesson's own terms"
    REWORDING = "the lesson's words, as sessions put them"
    EXAMPLE = "a phrase of the lesson's scenarios"


class Reading:
    """A lesson's text, taken apart. Its keywords are left out, so that edits change nothing."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        # Links to other lessons say nothing of this one.
        self._body = _APPENDIX.split(lesson.body[:_BODY_CHARACTERS])[0]
        self._prose = _FENCE.sub("", self._body)
        self._heading = f"{lesson.title}\n{lesson.text_field('description')}"

    @cached_property
    def text(self) -> str:
        """All of it, in lower case."""
        return f"{self._lesson.text_field('description')}\n{self._body}".lower()

    @cached_property
    def gist(self) -> str:
        """The parts that say when it applies, in lower case."""
        sections = [self._lesson.section(name) for name in ("Rule", "Context", "Detection")]
        if not any(sections):
            sections = [self._prose[:600]]
        return "\n".join([self._heading, *sections]).lower()

    @cached_property
    def code(self) -> str:
        blocks = [block for _, block in _FENCE.findall(self._body)]
        return "\n".join([*blocks, *_SPAN.findall(self._prose)]).lower()

    @cached_property
    def subject(self) -> set[str]:
        """The telling stems of its name and title."""
        return wording.telling_stems(f"{self._lesson.stem} {self._lesson.title}")

    @cached_property
    def stems(self) -> set[str]:
        return wording.content_stems(f"{self._lesson.stem} {self._heading} {self.text}")

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often it uses each run of words. A plural counts for the singular too."""
        found = wording.phrases(self.text)
        singulars = [one for phrase in found if (one := wording.singular(phrase)) != phrase]
        return Counter(found + singulars)

    @cached_property
    def offers(self) -> dict[str, Kind]:
        """Its errors, commands, flags, names and terms."""
        found: dict[str, Kind] = {}
        for kind, texts in (
            (Kind.ERROR, self._errors()),
            (Kind.COMMAND, self._commands()),
            (Kind.FLAG, _LONG_FLAG.findall(self.code)),
            (Kind.NAME, self._names()),
            (Kind.TERM, filter(self._is_term, self.mentions)),
        ):
            for text in filter(is_writable, texts):
                found.setdefault(text, kind)
        return found

    def _errors(self) -> Iterator[str]:
        yield from map(str.lower, _EXCEPTION.findall(self._body))
        quoted = _SPAN.findall(self._prose) + _QUOTED.findall(self._prose)
        for message in quoted + _ERROR_LINE.findall(self.code):
            for part in _VARIABLE_PART.split(message.lower()):
                fixed = part.strip(" .:`'\"")
                if " " in fixed and _ERROR_WORDS.search(fixed) and wording.telling_stems(fixed):
                    yield fixed

    def _commands(self) -> Iterator[str]:
        blocks = [block for shell, block in _FENCE.findall(self._body) if shell.lower() in _SHELLS]
        script = _COMMENT.sub("", "\n".join([*blocks, *_SPAN.findall(self._prose)]))
        for line in _COMMAND_BREAK.split(_QUOTED.sub('""', script)):
            command = _COMMAND.match(line)
            if not command:
                continue
            names = command["name"].split()
            if not FILLERS.isdisjoint(names):
                continue
            for length in range(2, len(names) + 1):
                yield " ".join(names[:length])
            if command["option"]:
                yield (command["name"] + command["option"]).lower()

    def _names(self) -> Iterator[str]:
        """Identifiers that say when it applies, and programs that it is named after."""
        for span in _SPAN.findall(self.gist):
            if _NAME.fullmatch(span):
                yield span
        for line in self.code.splitlines():
            program = line.strip().partition(" ")[0]
            is_subject = program and wording.content_stems(program) <= self.subject
            if is_subject and wording.words(program) == [program]:
                yield program

    def _is_term(self, phrase: str) -> bool:
        """A compound about its subject, which it stresses."""
        is_stressed = self.mentions[phrase] > 1 or phrase in self._lesson.title.lower()
        return is_stressed and self.is_on_subject(phrase)

    def is_on_subject(self, phrase: str) -> bool:
        return is_compound(phrase) and not self.subject.isdisjoint(wording.stems(phrase))


def is_compound(phrase: str) -> bool:
    """Whether it reads as a term: several plain words, with no filler or placeholder among them."""
    if wording.is_unspaced(phrase):
        return True
    words = phrase.split()
    is_plain = all(word.replace("-", "").isalpha() for word in words)
    return len(words) > 1 and is_plain and (FILLERS | _PLACEHOLDERS).isdisjoint(words)


def is_writable(phrase: str) -> bool:
    """Whether every runtime would read it literally, and it is long enough to mean something."""
    shortest = 2 if wording.is_unspaced(phrase) else 4
    is_literal = "*" not in phrase and "---" not in phrase and phrase.isprintable()
    return is_literal and shortest <= len(phrase) <= LONGEST


class Vocabulary:
    """The readings of a library's lessons, and which phrases they share."""

    def __init__(self, library: Library) -> None:
        self._lessons = list(library)
        self._readings: dict[tuple[str, ...], Reading] = {}

    def reading(self, lesson: Lesson) -> Reading:
        key = (lesson.name, lesson.title, lesson.text_field("description"), lesson.body)
        if key not in self._readings:
            self._readings[key] = Reading(lesson)
        return self._readings[key]

    @cached_property
    def _users(self) -> Counter[str]:
        users: Counter[str] = Counter()
        for lesson in self._lessons:
            users.update(self.reading(lesson).mentions.keys())
        return users

    def elsewhere(self, reading: Reading, phrase: str) -> float:
        """The share of the other lessons that use a phrase."""
        others = max(self._users[phrase] - (phrase in reading.mentions), 0)
        return others / max(len(self._lessons) - 1, 1)
