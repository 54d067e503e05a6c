"""Lessons that are due in text that their runtime does not read."""

from lessonlab.advice.suggest import conduct
from tests.advice.suggest.studio import DUE, found, kiln, lab_with, only, paintwork
from tests.builders import bash, prompt, reply, result
from tests.cli.runner import chatter


def said(text, times):
    return [
        [prompt("Go on.", 9 * n), reply(text, 9 * n + 1), reply(at=9 * n + 2)] for n in range(times)
    ]


def printed(text, times):
    return [[prompt("Go on."), bash("make"), result(text), reply(at=3)] for _ in range(times)]


def test_a_blind_spot_shows_its_text_and_depends_on_the_runtime(tmp_path):
    lab = lab_with(tmp_path, kiln("kiln door"), said(DUE, 3) + chatter(20), runtime="claude-hook")
    suggestion = only(lab, "blind-spot")
    assert "the agent's own words" in suggestion["message"]
    assert suggestion["action"] == "promote"
    assert suggestion["gain"]["sessions_won"] == 3
    assert suggestion["gain"]["tokens_saved"] < 0
    assert "kilnctl unlatch" in suggestion["examples"][0]["after"]
    lab.runtime = "gptme"
    assert not found(lab, "blind-spot")


def test_a_keyword_in_unrelated_text_is_no_blind_spot(tmp_path):
    history = said(paintwork(1)[0], 6) + chatter(20)
    assert not found(
        lab_with(tmp_path, kiln("garden fence"), history, runtime="claude-hook"), "blind-spot"
    )


def test_a_message_counts_and_a_file_that_was_read_does_not(tmp_path):
    assert found(lab_with(tmp_path / "a", kiln("kiln door"), printed(DUE, 4)), "blind-spot")
    manual = f"{DUE}\n" * 30
    assert not found(lab_with(tmp_path / "b", kiln("kiln door"), printed(manual, 4)), "blind-spot")


def test_a_rare_situation_is_not_worth_a_rule_in_every_session(tmp_path):
    history = said(DUE, 2) + chatter(20)
    assert not found(
        lab_with(tmp_path, kiln("kiln door"), history, runtime="claude-hook"), "blind-spot"
    )


def test_a_keyword_edit_reads_no_transcript_again(tmp_path, monkeypatch):
    lab = lab_with(tmp_path, kiln("thermal ingress"), printed(DUE, 4))
    assert not found(lab, "blind-spot")
    lab.json("keywords", "kiln", "--add", "kiln door")
    monkeypatch.delattr(conduct, "open_transcript")
    assert found(lab, "blind-spot")


def test_a_damaged_index_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("LESSONLAB_CACHE_DIR", str(tmp_path / "cache"))
    lab = lab_with(tmp_path / "agent", kiln("kiln door"), printed(DUE, 4))
    before = only(lab, "blind-spot")
    (index,) = (tmp_path / "cache").rglob("conduct-gptme")
    index.write_bytes(b"cut short")
    assert only(lab, "blind-spot") == before
