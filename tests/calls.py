"""Claude Code transcripts whose tool calls have ids and outcomes."""

from typing import NamedTuple

from tests.builders import prompt, record, reply


class Step(NamedTuple):
    tool: str
    given: dict
    output: str = "ok"
    failed: bool = False


def ran(command, output="ok"):
    return Step("Bash", {"command": command}, output)


def failed(command, error):
    return Step("Bash", {"command": command}, f"Exit code 1\n{error}", failed=True)


def rejected(command):
    output = "The user doesn't want to proceed with this tool use."
    return Step("Bash", {"command": command}, output, failed=True)


def transcript(*steps, at=0, name=""):
    """A text is a prompt. Records are 30 seconds apart, and `name` makes their uuids."""
    records = []
    for number, step in enumerate(steps):
        time = at + 30 * len(records)
        if isinstance(step, str):
            records.append(prompt(step, time))
            continue
        use = {"type": "tool_use", "id": f"c{number}", "name": step.tool, "input": step.given}
        answer = {"type": "tool_result", "tool_use_id": f"c{number}", "content": step.output}
        records.append(record("assistant", [use], time))
        records.append(record("user", [answer | {"is_error": step.failed}], time + 30))
    records.append(reply(at=at + 30 * len(records)))
    if name:
        records = [line | {"uuid": f"{name}-{n}"} for n, line in enumerate(records)]
    return records


def logs(*sessions):
    """Each session is a list of steps. They are an hour apart."""
    return {
        f"logs/s{number:03}.jsonl": transcript(*steps, at=3600 * number)
        for number, steps in enumerate(sessions)
    }
