"""Logs as people and scripts save them."""

import json
import math

import pytest

from lessonlab.outcomes.inputs import time_of
from lessonlab.study.caveats import caveats
from tests.builders import EPOCH, as_bytes, stamp
from tests.outcomes.histories import PULL, RECORDS, TRAJECTORIES, graded, logged, runs_of, study_of
from tests.transcripts.test_damage import WRONG_FORMS


@pytest.mark.parametrize("given", [EPOCH, EPOCH * 1000, str(EPOCH), str(EPOCH * 1000), stamp(0)])
def test_a_time_may_be_iso_seconds_or_milliseconds(root, given):
    study = study_of(root, {TRAJECTORIES: [logged("a", PULL) | {"ts": given}]})
    assert runs_of(study)["a"].time == EPOCH


@pytest.mark.parametrize("given", [None, True, -1, EPOCH * 10**6, "nan", "soon", []])
def test_other_values_are_no_time(given):
    assert math.isnan(time_of(given))


@pytest.mark.parametrize(("damage", "save"), WRONG_FORMS)
def test_a_log_in_another_form_is_warned_of_with_the_cause(root, damage, save):
    study = study_of(root, {RECORDS: save([graded("a"), graded("b")])})
    assert f"Left out of session records: 1 file ({damage})." in caveats(study)


def test_damaged_lines_are_counted_in_the_plural(root):
    torn = json.dumps([{"path": PULL}]).encode() + b"}\n"
    sound = [graded("a"), graded("b"), graded("a", duplicate_of="x")]
    study = study_of(root, {RECORDS: 2 * torn + as_bytes(sound)})
    (records,) = (given for given in study.ledger.inputs if given.source == "session records")
    assert {"2 damaged lines", "1 marked as a duplicate"} <= set(records.omissions)
    assert "Left out of session records: 2 damaged lines." in caveats(study)
