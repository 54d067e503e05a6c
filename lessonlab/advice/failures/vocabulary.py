"""The words and phrases that may be committed unread. Words are listed: no pattern finds names."""

import re
from collections import Counter
from collections.abc import Sequence

import Stemmer

from lessonlab.lessons.library import Library
from lessonlab.matching.relevance.english import EVERYDAY_WORDS, STOP_WORDS
from lessonlab.replay.calls.actions import SCRIPT
from lessonlab.replay.calls.causes import GAP
from lessonlab.replay.calls.recorder import FailureTexts, Remedy
from lessonlab.transcripts.masking import MASK, masked

_ERROR_WORDS = """
able abort absolute accept access account acquire across action active actual actually additional
address advance afterwards against ahead alias allocate allow almost alone along alternative
ambiguous amend among annotation another anything anyway anywhere appear append application apply
approval approve archive area argument arithmetic around array aside ask assert assertion assign
assume async attach attempt attribute authenticate authentication authorization authorize auto
automatic automatically available await away back background backup bad bare base basic became
become before began begin behind beyond big binary bind blank block body boolean bottom bound
bracket branch break bring broken browser buffer bug build built builtin bundle busy bypass byte
cache call came cancel cannot capacity capture care careful cause certain certificate channel
character checkout child choice choose circular class classic classifier clean clear click client
clone close collect collision column combination combine come comment commit common compare
compatible compile compiler completion component concurrent condition config configuration configure
confirm conflict connect connection consider consistent constant constraint contain container
content continue conversion convert copy core corrupt couldn count counter crash credential cross
cursor custom cycle daemon data database date day deadline deadlock debug declaration declare
decline decode deep default define definition delete delimiter denied deny depend dependency deploy
deprecate depth describe description descriptor destination destructive detach detail detect
determine device dialog diff differ different direct directly dirty disable disallow discard
disconnect disk display diverge divide division document domain download draft driver drop due dump
duplicate early edit editor effect either element else empty enable encode encounter end endpoint
enforce engine enough ensure enter entire entry environment equal escape establish evaluate even
event every everything exact exactly exceed except exception exclude exclusive executable execute
execution exhaust exist exit expand expansion expect experience expire explain explicit explicitly
export expression extension external extra extract fail failure fall fallback false far fast fatal
fault favor feature fetch field filename filesystem filter final finish fit flag float flush folder
forbid forbidden force foreground foreign fork form format formatter forward found frame free fresh
front full fully further garbage gateway generate given glob global gone got group guarantee guard
hadn halt handle handler handshake hang happen hard hash hasn haven head header health heap held
hidden high hint history hold hook host hostname hour however human identical identifier identify
identity idle ignore illegal image immediately implement implicit import inaccessible incompatible
incomplete inconsistent incorrect increase indent indentation index infinite information inherit
init initial initialize inline input insert inside inspect install installation instance instruction
insufficient integer integrity intend interactive interface internal interpreter interrupt interval
invalid invocation invoke isolate isolation issue item iterable iterate job join kept key keyboard
keyword kill kind known label lack language large last late later latest launch layer lead leak
lease least leave left length less level library license limit link lint linter listen listener
literal live load local locate location lock lockfile log login long longer lookup loop lost low
lower made main maintain malformed manage manager mandatory manifest manual manually many map
mapping marker match maximum maybe mean meant measure member memory merge message metadata method
middle migrate migration millisecond minimum minute mismatch miss mix mode model modification modify
module mount move multiple mutable mutation namespace native navigate near necessary negative
neither nest network node non none note nothing notice null number numeric object obtain occur
occurrence offline offset often old omit open operand operate operation operator option optional
order origin original otherwise ought outdated outside overflow overlap overload override overwrite
owner ownership package page pair panic parallel parameter parent parenthesis parse parser part
partial pass password past patch path pathspec pause payload peer pending per perform permission
permit persist phase pick pipe pipeline place plain plan platform plugin point pointer policy pool
port position positional possible possibly post pre prefer prefix prepare present prevent preview
previous primary print prior private probably proceed process produce production profile program
progress project prompt property protect protocol provide provider proxy prune public publish pull
push put query question queue quit quota quote raise ran range rate rather raw reach readable ready
real really reason rebase receive recent recognize record recover recursion recursive redeclare
redirect reduce redundant ref refactor refer reference refresh refspec refuse regardless regex
register registry regular reject relation relative release relevant reload remain remember remote
remove rename render repeat replace replacement reply repo report repository request require
requirement reserve reset resolution resolve resource respond response rest restart restore restrict
resume retrieve retry reuse revert review revision rewrite right role rollback root rotate route row
runner runtime safe safety said sandbox satisfy save say scan schema scope screenshot script search
second secret section secure security seem seen segment segmentation select selector send sensitive
sent separate sequence serialize serve server service setting setup several shadow share shell short
shouldn shut sibling side sign signature silent similar simple since single size skill skip sleep
slice slow small snapshot socket something soon sort source space spawn special specific specify
split stack stage stale standard stash statement static status stay stop storage store stream strict
string structure stuck style subagent subcommand subject submit submodule subprocess subscript
substitution substring succeed success successful successfully suffix suggest suite supply support
sure suspend switch symbol symbolic symlink sync syntax system tab table tag taken target team tell
template temporarily temporary terminal terminate text therefore third thread three threshold
throttle throw timeout timestamp today together token took top total trace traceback track trail
transaction transfer transport treat tree trigger true truncate trust tuple turn twice unable
unauthorized unavailable unbound uncaught unchanged unclosed uncommitted undeclared undefined
understand unexpected unhandled unique unit unknown unless unlock unmatched unmerged unpack
unreachable unrecognized unrelated unresolved unsafe unset unstable unstaged unsupported
unterminated untracked unused upgrade upload upon upper upstream usage username valid validate
validation variable verification verify version view violate violation virtual visible volume wait
warn warning watch web went weren whether whole wildcard window wish within without word worker
workflow workspace worktree wouldn wrap writable written yield zero
"""
_PROGRAMS_AND_TERMS = """
alembic api apt arg args ascii auth awk aws az bash bin biome bool brew bun bunx cargo cat cd chmod
chown ci clang cli clippy cmake cmd codex compose conda cors cp cpu css csv curl cwd db deno deps
dev dict dir dns docker dotnet du eacces eaddrinuse echo econnrefused econnreset eexist eisdir
enoent enotdir enotempty env eof eperm err errno eslint etimedout eval exec fd flake fmt func gcc
gcloud gh git github gitignore gitlab glab gofmt golangci gpg gptme gradle graphql grep helm html
http https id int io ip java javascript jest jq js json kb kubectl ln ls markdownlint mb mcp md mise
mkdir mod ms msg multi mv mvn mypy mysql nil nox npm npx ok oom os perl php pid pip pip3 pkg
playwright pnpm podman poetry postgres powershell pr prettier printf ps psql py pyright pytest
python python3 redis regexp rev rg ripgrep rm rmdir rpc rspec rsync ruff rust rustc sdk sed sh sha
shellcheck sigkill sigterm sql sqlite src ssh ssl stat stderr stdin stdout str struct stylelint sudo
systemctl tail tar tcp terraform textlint tls tmp tmux todo toml touch tox ts tsc tsx tty typecheck
typescript unicode uri url utf uuid uv venv vet vite vitest wc wget xargs xml yaml yamllint yarn zip
zsh
"""
# With no cache of its own, a stemmer can be shared between threads.
_stem = Stemmer.Stemmer("english", 0).stemWord
_LISTED = f"{STOP_WORDS} {EVERYDAY_WORDS} {_ERROR_WORDS} {_PROGRAMS_AND_TERMS}"
_WORD = re.compile(r"\w+")
_PART = re.compile(r"[A-Z]+(?![^\W\d_A-Z])|[^\W_][^\W_A-Z]*")
"""A word of `snake_case` or `CamelCase`."""
_STATUS = re.compile(r"\d{1,3}|(?:TS|E)\d{3,4}")
_GAPS = re.compile(rf"{GAP}(?:[ ,'-]*{GAP})+")
UNNAMED = "a call"
"""Stands for a tool or program whose name may be private."""
_KEYWORD_WORDS = 9
_SHORTEST_KEYWORD = 8
_BREAKS = re.compile(rf"{GAP}|{re.escape(MASK)}|[*~\n]")
_EDGES = " .,:;([{<>}]!?"
_LABEL = re.compile(r"^(?:error|fatal|failed): (?=\S+ \S+)", re.IGNORECASE)


class SafeWords:
    """The words of errors and tools, and those that the workspace's own lessons hold already."""

    def __init__(self, library: Library, *, allows_all: bool = False) -> None:
        root = library.files.workspace.root
        own = [lesson.text for lesson in library if lesson.entry.real.startswith(f"{root}/")]
        self._committed = set(_WORD.findall(" ".join(own).lower()))
        self._stems = set(map(_stem, _LISTED.split()))
        self._allows_all = allows_all

    def unknown_in(self, text: str) -> list[str]:
        return [word for word in _WORD.findall(text) if not self._knows(word)]

    def known_part(self, text: str) -> str:
        """Put a gap in place of each unknown word."""
        gapped = _WORD.sub(lambda word: word[0] if self._knows(word[0]) else GAP, text)
        return _GAPS.sub(GAP, gapped)

    def _knows(self, word: str) -> bool:
        if self._allows_all or word.lower() in self._committed or _STATUS.fullmatch(word):
            return True
        is_listed = (_stem(part.lower()) in self._stems for part in _PART.findall(word))
        return _stem(word.lower()) in self._stems or all(is_listed)


def committable(form: str) -> str:
    """Mask a general form, in case a credential looked like an ordinary word."""
    return masked(form).replace(MASK, GAP)


def committable_error(form: str, stories: Sequence[FailureTexts]) -> str:
    """Return an error fit to commit, without arguments' values: the words most calls held."""
    calls_with = Counter(word for story in stories for word in set(story.echoed))

    def general(word: re.Match[str]) -> str:
        return GAP if 2 * calls_with[word[0]] > len(stories) else word[0]

    return committable(re.sub(r"\w+", general, form))


def keyword_in(form: str) -> str:
    """Return a form's longest unbroken stretch, or nothing if it is too short to tell."""
    stretches = [_LABEL.sub("", stretch.strip(_EDGES)) for stretch in _BREAKS.split(form)]
    longest = max(stretches, key=len).lstrip(")" + _EDGES)
    keyword = " ".join(longest.split(" ")[:_KEYWORD_WORDS]).rstrip(_EDGES)
    return keyword if len(keyword) >= _SHORTEST_KEYWORD else ""


def as_code(action: str) -> str:
    return action if action in (SCRIPT, UNNAMED) else f"`{action}`"


def in_words(remedy: Remedy) -> str:
    """Word what the agent did, for a list."""
    step, retry, option = map(masked, remedy)
    if not retry:
        return f"went on to {step}"
    if step:
        return f"{step}, then {retry} again"
    if option:
        return f"{retry} again, with {option}"
    return f"{retry} again"


def as_rule(remedy: Remedy) -> str:
    """Word what the agent did as an instruction. Empty if it did no more than try again."""
    if not (remedy.step or remedy.option):
        return ""
    step = as_code(remedy.step)
    retry = as_code(remedy.retry)
    if not remedy.retry:
        return f"When this error appears, use {step} next."
    if remedy.step:
        return f"Use {step} before {retry}. If this error appears, do that and try again."
    return f"Run {retry} with `{remedy.option}`."
