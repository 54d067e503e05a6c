"""A project with one Claude Code skill and one scoped rule, and no lesson hook."""

from tests.builders import call, markdown, prompt, record, reply
from tests.cli.runner import chatter, sessions

SKILL = ".claude/skills/firing/SKILL.md"
RULE = ".claude/rules/glazes.md"
DESCRIPTION = "Use to plan a kiln schedule."
BODY = (
    "# Firing\n\nRead the pyrometer and the cone pack. "
    "Keep the damper shut while the pyrometer and the cone pack are hot.\n"
)
INVOKING = "Plan a kiln schedule for Monday."
PASSED_OVER = "Read the pyrometer and the cone pack, and keep the damper shut."
BETTER = "Use to read the pyrometer and the cone pack, or to shut the damper."


def listing(*names):
    content = "\n".join(f"- {name}: Does a thing well." for name in names)
    attachment = {"type": "skill_listing", "names": list(names), "content": content}
    return {"type": "attachment", "attachment": attachment}


def reading(*files):
    records = [prompt("Have a look.", cwd="/studio")]
    for file in files:
        given = {"file_path": f"/studio/{file}"}
        use = {"type": "tool_use", "id": file, "name": "Read", "input": given}
        answer = {"type": "tool_result", "tool_use_id": file, "content": "Text."}
        records += [record("assistant", [use]), record("user", [answer])]
    return [*records, reply()]


PROJECT = {
    SKILL: markdown({"name": "firing", "description": DESCRIPTION}, BODY),
    RULE: '---\npaths:\n  - "glaze/**"  # why\n---\nWeigh twice.\n',
    **sessions(
        [prompt(INVOKING), call("Skill", {"skill": "firing"}), reply()],
        [listing("firing", "built-in"), prompt(PASSED_OVER, 900_000), reply(at=900_001)],
        [listing("built-in"), prompt(PASSED_OVER), reply()],
        f"/other {PASSED_OVER}",
        reading("glaze/blue.toml"),
        reading("glaze/blue.toml", "clay/red.py"),
        reading("clay/red.py", "clay/notes.md"),
        *chatter(13),
    ),
}
