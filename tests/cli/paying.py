"""A project whose CLAUDE.md has one section that few sessions need."""

import json

from tests.builders import said
from tests.cli.runner import HOOK, chatter, sessions

TOP = "# Studio\n\n## Manners\n\nBe brief and kind.\n\n"
KILN = (
    "## Kiln firing\n\n"
    "Before a kiln firing, check the pyrometer and the cone pack.\n\n"
    "### Cooling\n\n"
    "After a kiln firing, leave the damper shut until the pyrometer reads low.\n\n"
)
END = "## Invoices\n\nNumber every invoice by year.\n"
MEMORY = TOP + KILN + END
FIRINGS = [
    "Plan the kiln firing, and check the pyrometer and the cone pack.",
    "After the kiln firing, is the damper shut? Read the pyrometer.",
    "Start a kiln firing with a new cone pack and the pyrometer.",
]
UNNAMED_FIRING = "Leave the damper shut until the pyrometer reads low, and check the cone pack."
PROJECT = {"CLAUDE.md": MEMORY, **sessions(*FIRINGS, UNNAMED_FIRING, *chatter(16))}
HOOKED = {".claude/settings.json": json.dumps(HOOK), "match-lessons.py": ""}
GPTME_SESSION = {
    "logs/chat/conversation.jsonl": [said("user", FIRINGS[0]), said("assistant", "Done.")]
}
CODEX_SESSION = {
    "logs/rollout-1.jsonl": [
        {"type": "session_meta", "payload": {"id": "codex-1"}},
        *(
            {
                "type": "response_item",
                "payload": {
                    "type": "message",
                    "role": role,
                    "content": [{"type": kind, "text": "Hello."}],
                },
            }
            for role, kind in (("user", "input_text"), ("assistant", "output_text"))
        ),
    ]
}
