"""The phrases of a lesson that its maintainer might have written as keywords."""

import re
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from functools import cached_property
from typing import NamedTuple

from lessonlab.advice.keywords import phrases
from lessonlab.advice.keywords.phrases import FILLERS, LONGEST
from lessonlab.lessons.lesson import Lesson
from lessonlab.lessons.library import Library
from lessonlab.outline import CODE_BLOCK

_MOST_ELSEWHERE = 0.08
"""A phrase that a larger share of the other lessons use does not single one out."""
_BODY_CHARACTERS = 20_000
_OPENING_CHARACTERS = 600
_KEY_WORD_MENTIONS = 5
_IMAGINARY_LESSONS = 20
"""Without these, any phrase that two lessons of a small library share would look common."""
_APPENDIX = re.compile(r"(?mi)^## (?:Related|Origin|References|See also)")
_SHELLS = ("", "bash", "sh", "shell", "console", "zsh", "text", "txt")
_SPAN = re.compile(r"`([^`\n]+)`")
_QUOTED = re.compile(r'["“「]([^"”」\n]+)["”」]')
_COMMENT = re.compile(r"(?m)(?:^|\s)#.*")
_COMMAND_BREAK = re.compile(r"\n|&&|\|\|?|;|\$\(|[()]")
_COMMAND = re.compile(
    r"\s*(?:\$ |sudo |[A-Z_]+=\S* )*"
    r"(?P<name>[a-z][a-z0-9-]+(?: [a-z][a-z-]*(?=\s|$)){0,3})(?=\s|$)"
    r"(?P<option> (?:--?[A-Za-z][\w-]*|\.(?=\s|$)))?"
    r'(?P<value> "")?'
)
_LONG_FLAG = re.compile(r"(?<![\w-])--[a-z]+(?:-[a-z]+)+")
_NAME = re.compile(r"[\w.-]*[a-z][_.-][a-z][\w.-]*")
_SITE = re.compile(r"\b([a-z]+)\.(?:ai|app|com|dev|io|net|org)\b")
_ERROR_WORDS = re.compile(
    r"error|fatal|fail|cannot|can't|could not|not found|no such|no module|denied|unable|invalid"
    r"|refused|rejected|timed out|exception|not a |does not|did not|unknown|unexpected|exit code"
)
_EXCEPTION = re.compile(r"\b(?:[A-Z][a-z]+){2,}(?:Error|Exception)\b")
_ERROR_LINE = re.compile(r"(?im)^.*?\b(?:\w*error|fatal|bash): (.+)")
_VARIABLE_PART = re.compile(r"""\S*[/<>{}$*=…]\S*|\.\.\.|(?<!\w)['"][^'"]*['"]|[:,.!] |[()\[\]]""")
_LOOKING_AROUND = ("git status", "git log", "git diff", "git branch", "git show", "ls -la")
"""Agents run these before work of any kind, so they mark no lesson's occasion but their own."""
_READING_ONLY = (" list", " status", " diff", " log")
"""Nor do these subcommands, with any option."""
_NO_PART_OF_A_TERM = FILLERS | {"correct", "wrong", "good", "bad", "example", "foo", "bar", "first"}


class PhraseKind(Enum):
    """What sort of phrase a keyword is. The value says so to the user."""

    ERROR = "An error message that the lesson quotes"
    COMMAND = "A command in the lesson"
    FLAG = "A flag in the lesson"
    NAME = "A name in the lesson"
    TERM = "One of the lesson's own terms"


class Offer(NamedTuple):
    """A phrase that is about what the lesson is about."""

    text: str
    kind: PhraseKind
    is_headline: bool = False
    """The title has this term, or the Rule quotes this code."""


class LessonPhrases:
    """A lesson's text, taken apart. Its keywords are left out, so that edits change nothing."""

    def __init__(self, lesson: Lesson) -> None:
        self._lesson = lesson
        self._title = lesson.title.lower()
        self._description = lesson.text_field("description")
        # Links to other lessons say nothing of this one.
        self._body = _APPENDIX.split(lesson.body[:_BODY_CHARACTERS])[0]
        self._prose = CODE_BLOCK.sub("", self._body)
        self._blocks = list(CODE_BLOCK.finditer(self._body))

    @cached_property
    def text(self) -> str:
        """All of it, in lower case."""
        return f"{self._description}\n{self._body}".lower()

    @cached_property
    def gist(self) -> str:
        """The parts that say when it applies, or else its opening, in lower case."""
        sections = [self._lesson.section(name) for name in ("Rule", "Context", "Detection")]
        if not any(sections):
            sections = [self._body[:_OPENING_CHARACTERS]]
        return "\n".join([self._title, self._description, *sections]).lower()

    @cached_property
    def symptoms(self) -> str:
        """Its Context and Detection, in lower case."""
        return f"{self._lesson.section('Context')}\n{self._lesson.section('Detection')}".lower()

    @cached_property
    def code(self) -> str:
        """Its code blocks and spans, in lower case."""
        blocks = [block["code"] for block in self._blocks]
        return "\n".join([*blocks, *_SPAN.findall(self._prose)]).lower()

    @cached_property
    def subject(self) -> set[str]:
        """The telling stems of its name and title."""
        return phrases.telling_stems(f"{self._lesson.stem} {self._title}")

    @cached_property
    def key_words(self) -> set[str]:
        """The stems of its subject that it keeps coming back to, such as the tool it is about."""
        counts = Counter(phrases.stems(self.text))
        return {stem for stem in self.subject if counts[stem] >= _KEY_WORD_MENTIONS}

    @cached_property
    def mentions(self) -> Counter[str]:
        """How often it uses each run of words. A plural counts for the singular too."""
        found = phrases.phrases(self.text)
        singulars = [one for phrase in found if (one := phrases.singular(phrase)) != phrase]
        return Counter(found + singulars)

    @cached_property
    def offers(self) -> dict[str, Offer]:
        """Its errors, commands, flags, names and terms, without those that it only passes by."""
        quoted_by_rule = "\n".join(_SPAN.findall(self._lesson.section("Rule")))
        ruled = {command.text for command in _commands(quoted_by_rule)}
        found = [Offer(text, PhraseKind.ERROR, text in self.gist) for text in self._errors()]
        for text in self._central_commands:
            # A Rule about `git push --force` is not about any push.
            is_too_wide = any(quoted.startswith(f"{text} ") for quoted in ruled)
            if text in ruled or text in self._title or not is_too_wide:
                found.append(Offer(text, PhraseKind.COMMAND, text in ruled))
        # A path is one argument among many, so `git add .` stands for any `git add` too.
        families = (
            text.removesuffix(" .")
            for text in sorted(ruled)
            if text.count(" ") > 1 and text.endswith(" .")
        )
        found += [
            Offer(text, PhraseKind.COMMAND, True) for text in filter(self._is_central, families)
        ]
        found += [Offer(text, PhraseKind.FLAG) for text in _LONG_FLAG.findall(self.gist)]
        found += [Offer(text, PhraseKind.NAME) for text in self._names()]
        found += [Offer(text, PhraseKind.TERM, text in self._title) for text in self._terms()]
        offers: dict[str, Offer] = {}
        for offer in found:
            if is_writable(offer.text):
                offers.setdefault(offer.text, offer)
        return offers

    def is_about(self, keyword: str) -> bool:
        """Tell whether a keyword is a command of the lesson's, or code or a term that it is on."""
        text = keyword.strip().lower()
        program, _, action = text.partition(" ")
        if text in _LOOKING_AROUND:
            return self._is_central(text)
        if any(f" {text} " in f" {span} " for span in _SPAN.findall(self.gist)):
            return True
        is_run = any(command.name.partition(" ")[0] == program for command in self._commands)
        is_named = not self.subject.isdisjoint(phrases.content_stems(text))
        return is_named or (is_run and bool(action))

    @cached_property
    def _gist_stems(self) -> set[str]:
        return phrases.content_stems(self.gist)

    def _is_on_subject(self, phrase: str) -> bool:
        """Outside the title, an everyday word makes a turn of speech, such as "check recent"."""
        stems = phrases.content_stems(phrase)
        is_telling = phrase in self._title or stems == phrases.telling_stems(phrase)
        return is_compound(phrase) and is_telling and not self.subject.isdisjoint(stems)

    def _errors(self) -> Iterator[str]:
        """The parts of its error messages that are the same each time."""
        yield from map(str.lower, _EXCEPTION.findall(self._body))
        quoted = _SPAN.findall(self._prose) + _QUOTED.findall(self._prose)
        for message in quoted + _ERROR_LINE.findall(self.code):
            for part in _VARIABLE_PART.split(message.lower()):
                fixed = part.strip(" .:`'\"")
                is_particular = phrases.telling_stems(_ERROR_WORDS.sub(" ", fixed))
                if " " in fixed and _ERROR_WORDS.search(fixed) and is_particular:
                    yield fixed

    @cached_property
    def _commands(self) -> list["_Command"]:
        blocks = [block["code"] for block in self._blocks if block["language"].lower() in _SHELLS]
        return list(_commands("\n".join([*blocks, *_SPAN.findall(self._prose)])))

    @cached_property
    def command_names(self) -> list[str]:
        """Every command with a subcommand that it shows, without options."""
        return list(dict.fromkeys(each.name for each in self._commands if " " in each.name))

    @cached_property
    def _central_commands(self) -> list[str]:
        texts = (command.text for command in self._commands)
        return [text for text in dict.fromkeys(texts) if " " in text and self._is_central(text)]

    def _is_central(self, command: str) -> bool:
        """Whether the title names a command's family, or the gist quotes or describes it."""
        action = phrases.content_stems(command.partition(" ")[2])
        name = command.partition(" -")[0]
        if command in _LOOKING_AROUND or name.endswith(_READING_ONLY):
            return action <= self.subject
        if " ".join(command.split()[:2]) in self._title:
            return True
        if action <= self._gist_stems and not action.isdisjoint(self.subject):
            return True
        return bool(re.search(rf"{re.escape(command)}(?![-\w])", self.gist))

    def _names(self) -> Iterator[str]:
        """Identifiers that say when it applies, and the sites in its name."""
        own_words = f"-{self._lesson.stem}-"
        yield from (site[0] for site in _SITE.finditer(self.text) if f"-{site[1]}-" in own_words)
        yield from filter(_NAME.fullmatch, _SPAN.findall(self.gist))

    def _terms(self) -> Iterator[str]:
        """Compounds on its subject that its title has, or that its prose repeats."""
        prose = _SPAN.sub("\n", f"{self._description}\n{self._prose}")
        counts = Counter(map(phrases.singular, phrases.phrases(prose)))
        fragments = _fragments(counts)
        for phrase, times in counts.items():
            is_stressed = times > 1 or (phrase in self._title and not phrases.is_unspaced(phrase))
            if not is_stressed or phrase in fragments or not self._is_on_subject(phrase):
                continue
            if not any(command.startswith(phrase) for command in self._central_commands):
                yield phrase


class _Command(NamedTuple):
    name: str
    """Its program and subcommands."""
    text: str
    """With the flag that follows them, if one does."""


def _commands(script: str) -> Iterator[_Command]:
    for line in _COMMAND_BREAK.split(_QUOTED.sub('""', _COMMENT.sub("", script))):
        found = _COMMAND.match(line)
        if found and FILLERS.isdisjoint(found["name"].split()):
            yield _Command(found["name"], (found["name"] + (found["option"] or "")).lower())
            if found["value"]:  # As in `--title "…"`: a detail of the example.
                yield _Command(found["name"], found["name"])


def _fragments(counts: Counter[str]) -> set[str]:
    """Stretches of Chinese or Japanese that only ever occur inside a longer one."""
    found = set()
    for phrase, times in counts.items():
        if phrases.is_unspaced(phrase):
            found |= {part for part in (phrase[1:], phrase[:-1]) if counts[part] == times}
    return found


def is_compound(phrase: str) -> bool:
    """Whether it reads as a term: several plain words, with no filler or placeholder among them."""
    if phrases.is_unspaced(phrase):
        return True
    words = phrase.split()
    is_plain = all(word.replace("-", "").isalpha() for word in words)
    return len(words) > 1 and is_plain and _NO_PART_OF_A_TERM.isdisjoint(words)


def is_writable(phrase: str) -> bool:
    """Whether every runtime would read it literally, and it is long enough to mean something."""
    shortest = 2 if phrases.is_unspaced(phrase) else 4
    is_literal = "*" not in phrase and "---" not in phrase and phrase.isprintable()
    return is_literal and shortest <= len(phrase) <= LONGEST


class Vocabulary:
    """The readings of a library's lessons, and which phrases they share."""

    def __init__(self, library: Library) -> None:
        self._lessons = list(library)
        self._readings: dict[tuple[str, ...], LessonPhrases] = {}

    def reading(self, lesson: Lesson) -> LessonPhrases:
        key = (lesson.name, lesson.title, lesson.text_field("description"), lesson.body)
        if key not in self._readings:
            self._readings[key] = LessonPhrases(lesson)
        return self._readings[key]

    @cached_property
    def _users(self) -> Counter[str]:
        users: Counter[str] = Counter()
        for lesson in self._lessons:
            users.update(self.reading(lesson).mentions.keys())
        return users

    def is_own(self, reading: LessonPhrases, phrase: str) -> bool:
        """Tell whether a phrase singles a lesson out."""
        return self.elsewhere(reading, phrase) <= _MOST_ELSEWHERE

    def elsewhere(self, reading: LessonPhrases, phrase: str) -> float:
        """The share of the other lessons that use a phrase."""
        others = max(self._users[phrase] - (phrase in reading.mentions), 0)
        return others / (len(self._lessons) + _IMAGINARY_LESSONS)
