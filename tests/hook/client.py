"""A simulated Claude Code, which runs the installed command and writes a transcript."""

import json
import os
import re
import subprocess
import sys
import uuid
from datetime import UTC, datetime

from lessonlab.hook.state import read_log
from lessonlab.workspace.root import Workspace
from tests.cli.runner import Lab


def installed(root, files, *options):
    lab = Lab(root, files)
    (root / "logs").mkdir(exist_ok=True)
    assert lab.run("hook", "install", *options).exit_code == 0
    return lab


class Client:
    """One session. Each event gives the stems of the lessons that it was sent."""

    def __init__(self, lab, settings=".claude/settings.local.json"):
        self.lab = lab
        self.session = str(uuid.uuid4())
        self.transcript = lab.root / f"logs/{self.session}.jsonl"
        self.outputs = []
        self.head = None
        self.notices = []
        self.holds = 0
        self.project = lab.root
        hooks = json.loads((lab.root / settings).read_text())["hooks"]
        self.command = hooks["UserPromptSubmit"][-1]["hooks"][0]["command"]
        self.path = os.path.dirname(sys.executable) + os.pathsep + os.defpath

    @property
    def log(self):
        return read_log(str(Workspace.at(self.lab.root).state), self.session)

    @property
    def sent(self):
        return [stem for output in self.outputs for stem in stems_in(output)]

    def replayed(self):
        rows = self.lab.json("preview", self.transcript)["injections"]
        return [stem_of(row["lesson"]) for row in rows]

    def run(self, given):
        """Without the command's `|| true`, which would hide a crash."""
        command = self.command.removesuffix(" || true")
        env = os.environ | {"CLAUDE_PROJECT_DIR": str(self.project), "PATH": self.path}
        done = subprocess.run(
            command,
            shell=True,
            input=given,
            text=True,
            capture_output=True,
            cwd=self.project,
            env=env,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def event(self, name, **fields):
        given = {"session_id": self.session, "transcript_path": str(self.transcript), **fields}
        printed = self.run(json.dumps({"hook_event_name": name, **given}))
        answer = json.loads(printed or "{}")
        if "systemMessage" in answer:
            self.notices.append(answer["systemMessage"])
        specific = answer.get("hookSpecificOutput", {})
        self.denial = specific.get("permissionDecisionReason")
        return specific.get("additionalContext", "")

    def write(self, kind, content=None, **fields):
        record = {"type": kind, "uuid": str(uuid.uuid4()), "parentUuid": self.head}
        record |= {"timestamp": datetime.now(UTC).isoformat(), **fields}
        self.head = record["uuid"]
        if content is not None:
            record["message"] = {"content": content}
        with self.transcript.open("a") as stream:
            print(json.dumps(record), file=stream)

    def attach(self, output):
        if output:
            self.outputs.append(output)
            attachment = {"type": "hook_additional_context", "content": [output]}
            self.write("attachment", attachment=attachment)
        return stems_in(output)

    def prompt(self, text):
        output = self.event("UserPromptSubmit", prompt=text)
        self.write("user", text)
        sent = self.attach(output)
        self.write("assistant", [{"type": "text", "text": "Yes."}])
        return sent

    def bash(self, command, result="", **ending):
        return self.call("Bash", {"command": command}, result, **ending)

    def edit(self, path, new="b", **ending):
        given = {"file_path": str(self.project / path), "old_string": "a", "new_string": new}
        return self.call("Edit", given, "", **ending)

    def stop(self):
        self.write("assistant", [{"type": "text", "text": "Done."}])
        return self.attach(self.event("Stop"))

    def call(self, tool, given, result, *, failed=False, hooked=True, interrupted=False):
        call = uuid.uuid4().hex
        self.write("assistant", [{"type": "tool_use", "id": call, "name": tool, "input": given}])
        fields = {"tool_name": tool, "tool_input": given, "tool_use_id": call}
        is_valid = not result.startswith("<tool_use_error>")
        if is_valid and (held := self.attach(self.event("PreToolUse", **fields))):
            self.holds += 1
            error = f"PreToolUse:{tool} hook error: {self.denial}"
            return held + self.finish(fields, error, "", failed=True, interrupted=interrupted)
        output = ""
        if hooked and failed:
            output = self.event("PostToolUseFailure", **fields, error=result)
        elif hooked:
            output = self.event("PostToolUse", **fields, tool_response={"stdout": result})
        return self.finish(fields, result, output, failed=failed, interrupted=interrupted)

    def finish(self, fields, result, output, *, failed, interrupted):
        call = fields["tool_use_id"]
        block = {"type": "tool_result", "tool_use_id": call, "content": result, "is_error": failed}
        self.write("user", [block])
        sent = self.attach(output)
        if interrupted:
            self.write("user", "[Request interrupted by user for tool use]")
            return sent
        batch = self.event("PostToolBatch", tool_calls=[fields | {"tool_response": result}])
        return sent + self.attach(batch)

    def refused(self, error):
        return self.bash(
            "edit", f"<tool_use_error>{error}</tool_use_error>", failed=True, hooked=False
        )

    def rejected(self, command):
        """The user says no, which ends the turn with no hook."""
        error = "The user doesn't want to proceed with this tool use."
        self.bash(command, error, failed=True, hooked=False, interrupted=True)

    def compact(self):
        self.write("user", "A summary.", isCompactSummary=True)


def stem_of(path):
    return path.removesuffix("/SKILL.md").removesuffix(".md").rpartition("/")[2]


def stems_in(output):
    return [stem_of(path) for path in re.findall(r"^\*Source: (.*)\*$", output, re.MULTILINE)]
