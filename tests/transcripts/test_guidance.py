"""What a transcript says of the skills and rules that its client loaded."""

from hypothesis import given
from hypothesis import strategies as st

from lessonlab.transcripts.guidance import Route
from tests.builders import prompt, read_transcript, reply, said, session_of, write
from tests.skills import attached, by_model, by_user, listing, nested, skill_text, used


def guidance_of(*records):
    return session_of([prompt("Fire it.", cwd="/work"), *records, reply()]).guidance


def test_an_invocation_has_its_route_line_prompt_and_tokens():
    first, second = guidance_of(*by_model("kiln", 1), *by_user("glaze", 2)).loads
    assert (first.skill, first.route, first.line) == ("kiln", Route.MODEL, 2)
    assert (first.prompt, first.prompt_line) == ("Fire it.", 1)
    assert first.path == "/elsewhere/.claude/skills/kiln/SKILL.md"
    assert first.tokens == 23
    assert (second.skill, second.route, second.line) == ("glaze", Route.USER, 5)


def test_a_refused_call_and_a_built_in_command_load_nothing():
    built_in = [
        prompt("<command-name>/model</command-name>"),
        prompt("<local-command-stdout>Set.</local-command-stdout>"),
    ]
    assert guidance_of(*used("Skill", {"skill": "gone"}, error=True), *built_in).loads == []


def test_an_early_version_does_not_name_the_call():
    records = [*used("Skill", {"command": "kiln"}), skill_text("C:\\me\\.claude\\skills\\kiln")]
    assert [load.path for load in guidance_of(*records).loads] == [
        "C:/me/.claude/skills/kiln/SKILL.md"
    ]


def test_a_plugins_skill_gets_its_full_name():
    folder = "/me/.claude/plugins/cache/market/pottery/4.1.1/skills/kiln"
    (load,) = guidance_of(*by_user("kiln", folder=folder)).loads
    assert (load.skill, load.is_of_a_plugin) == ("pottery:kiln", True)


def test_listings_add_up_and_tell_a_dropped_description():
    content = "- kiln (firing): Use it.\n- for pots\n- glaze"
    first = attached("skill_listing", content=content, names=["kiln", "glaze"])
    guidance = guidance_of(first, listing("wheel"))
    assert guidance.offered == {"kiln": 12, "glaze": 2, "wheel": 5}
    assert guidance.undescribed == ["glaze"]


def test_rules_instructions_and_files():
    guidance = guidance_of(
        attached("instructions", files=[{"path": "/work/CLAUDE.md", "content": "Be brief."}]),
        *used("Read", {"file_path": "/work/src/a.py"}, 1),
        nested("/work/.claude/rules/python.md"),
        *used("Edit", {"file_path": "/work/src/a.py"}, 2),
        *used("Read", {"file_path": "/work/missing.py"}, 3, error=True),
        *used("Write", {"file_path": "/workshop/b.py"}, 4),
    )
    assert guidance.instructions == {"/work/CLAUDE.md": 3}
    assert guidance.files == ["src/a.py", "/workshop/b.py"]
    assert [(load.route, load.tokens) for load in guidance.loads] == [(Route.PATHS, 10)]
    assert guidance.records_rules
    assert not guidance_of().records_rules


JUNK = st.recursive(
    st.none() | st.integers(0, 9) | st.text("-: a\n", max_size=8),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["path", "content"]), inner)
    ),
    max_leaves=5,
)


@given(st.sampled_from(["skill_listing", "instructions", "nested_memory"]), JUNK, JUNK)
def test_a_malformed_attachment_does_not_lose_the_rest(kind, one, other):
    junk = attached(kind, content=one, names=other, files=one, path=other)
    assert guidance_of(junk, *by_model("kiln")).loads[-1].skill == "kiln"


def test_gptmes_log_and_its_events_count_an_invocation_once(tmp_path):
    def event(number, phase):
        path = f"/skills/s{number}/SKILL.md"
        return {"invocation_id": str(number), "skill_name": f"s{number}"} | {
            "skill_path": path,
            "phase": phase,
        }

    invoked = said("user", "Skill invoked: /skill:s1 now", metadata={"skill_invocation_id": "1"})
    events = [event(1, "queued"), event(1, "completed"), event(2, "queued"), event(3, "started")]
    log = [invoked, said("assistant", "Done.")]
    write(tmp_path, {"conversation.jsonl": log, "skill-events.jsonl": events})
    loads = read_transcript(tmp_path / "conversation.jsonl").guidance.loads
    assert [(load.path, load.line) for load in loads] == [
        ("/skills/s1/SKILL.md", 1),
        ("/skills/s2/SKILL.md", 0),
    ]


def test_codex_lists_the_skills_on_offer_in_a_developer_message():
    listing = (
        "<skills_instructions>\n### Skill roots\n- `r0` = `/a`\n### Available skills\n"
        "- kiln: Fires pots (file: r0/kiln/SKILL.md)\n- glaze: (file: r0/glaze/SKILL.md)\n"
        "</skills_instructions>\n- Pipes: |\n"
    )
    payload = {"type": "message", "role": "developer", "content": [{"text": listing}]}
    guidance = session_of([{"type": "response_item", "payload": payload}]).guidance
    assert (guidance.offered, guidance.undescribed) == ({"kiln": 14, "glaze": 11}, ["glaze"])


def test_codex_pastes_a_skill_that_the_user_names():
    def user(text):
        payload = {"type": "message", "role": "user", "content": [{"text": text}]}
        return {"type": "response_item", "payload": payload}

    pasted = "<skill>\n<name>kiln</name>\n<path>/a/kiln/SKILL.md</path>\nWarm it.\n</skill>"
    (load,) = session_of([user("$kiln now"), user(pasted)]).guidance.loads
    assert (load.skill, load.path, load.prompt) == ("kiln", "/a/kiln/SKILL.md", "$kiln now")
