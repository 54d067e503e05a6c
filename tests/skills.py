"""Claude Code's skills and rules, and the records that it writes about them."""

from tests.builders import markdown, prompt, record, stamp


def skill(description="Use to fire the kiln.", **fields):
    return markdown({"description": description, **fields}, "# Firing\n\nWarm it slowly.\n")


def skill_at(name):
    return f".claude/skills/{name}/SKILL.md"


def rule(*paths):
    return markdown({"paths": list(paths)}, "Keep it tidy.\n")


def attached(kind, at=0, **fields):
    return {"type": "attachment", "timestamp": stamp(at), "attachment": {"type": kind, **fields}}


def listing(*names):
    content = "\n".join(f"- {name}: Use it." for name in names)
    return attached("skill_listing", content=content, names=list(names))


def nested(path, at=0):
    return attached("nested_memory", at, path=path, content={"path": path, "content": "x" * 30})


def used(tool, given, at=0, *, error=False):
    """A call and its result."""
    call = {"type": "tool_use", "id": f"call-{at}", "name": tool, "input": given}
    result = {"type": "tool_result", "tool_use_id": f"call-{at}", "content": "", "is_error": error}
    return [record("assistant", [call], at), record("user", [result], at)]


def skill_text(folder, at=0, **extra):
    return prompt(f"Base directory for this skill: {folder}\n\n# Firing", at, isMeta=True, **extra)


def by_model(name, at=0, folder=None):
    folder = folder or f"/elsewhere/.claude/skills/{name}"
    text = skill_text(folder, at, sourceToolUseID=f"call-{at}")
    return [*used("Skill", {"skill": name}, at), text]


def by_user(name, at=0, folder=None):
    command = f"<command-message>{name}</command-message>\n<command-name>/{name}</command-name>"
    return [prompt(command, at), skill_text(folder or f"/elsewhere/.claude/skills/{name}", at)]
