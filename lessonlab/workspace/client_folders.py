"""The folders from which a client loads skills and rules by itself."""

from pathlib import Path
from typing import NamedTuple

from lessonlab.workspace.config import claude_home


class ClientName(NamedTuple):
    harness: str
    """As transcripts name it."""
    title: str


CLAUDE_CODE = ClientName("claude-code", "Claude Code")
CODEX = ClientName("codex", "Codex")


class ClientFolder(NamedTuple):
    path: Path
    client: ClientName
    holds_skills: bool
    """If not, it holds rules."""
    is_personal: bool


def client_folders(root: Path) -> list[ClientFolder]:
    """The project's, then the user's. Codex's come first, as the others often link to them."""
    return [
        ClientFolder(root / ".agents/skills", CODEX, holds_skills=True, is_personal=False),
        ClientFolder(root / ".claude/skills", CLAUDE_CODE, holds_skills=True, is_personal=False),
        ClientFolder(root / ".claude/rules", CLAUDE_CODE, holds_skills=False, is_personal=False),
        ClientFolder(Path.home() / ".agents/skills", CODEX, holds_skills=True, is_personal=True),
        ClientFolder(claude_home() / "skills", CLAUDE_CODE, holds_skills=True, is_personal=True),
        ClientFolder(claude_home() / "rules", CLAUDE_CODE, holds_skills=False, is_personal=True),
    ]
