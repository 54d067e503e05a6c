"""One check of each form."""

FORMAT = {
    "when": {"command": "git commit"},
    "before": {"command": "make fmt"},
    "since": {"edit": "*.py"},
}
STAGE = {"when": {"command": "git add"}, "never": {"command": "git add ."}}
TEST = {"when": {"edit": "*.py"}, "after": {"command": "make test*"}}
READ_FIRST = {"when": {"edit": "*.py"}, "before": {"read": "/docs/style.md"}}
TYPED = {"when": {"edit": "*.py", "adds": "^def "}, "must": {"adds": "->"}}
SLOW = {"when": {"adds": "(a|aa)+$"}, "never": {"edit": "*"}}
