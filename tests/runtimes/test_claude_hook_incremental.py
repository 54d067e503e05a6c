"""Each part of the bound on BM25's movement holds, on cases in which all its terms are needed."""

import random

import numpy as np
import pytest

from lessonlab.matching.corpus import Kind, Piece
from lessonlab.matching.hits import NO_HITS, pack_hits
from lessonlab.matching.terms import Bm25, Terms, keys_of
from lessonlab.runtimes.claude_hook import bm25, incremental
from lessonlab.runtimes.claude_hook.incremental import (
    ScoreMovement,
    curve_shifts,
    doubtful_steps,
    score_movement,
)
from lessonlab.runtimes.claude_hook.loading import hook_trigger
from lessonlab.runtimes.model import Channel, LoadedLibrary, PreviousReplay, Replay, Rule
from lessonlab.runtimes.registry import RUNTIMES

STEPS = 4000
LESSONS = 120
ROUNDING = 1e-7


def prose(rng, size):
    """Words as unevenly common as a language's."""
    return tuple(f"w{int(400 ** rng.random())}" for _ in range(size))


@pytest.fixture(scope="module")
def corpus():
    rng = random.Random(0)
    texts = (" ".join(prose(rng, rng.randint(1, 60))) for _ in range(STEPS))
    pieces = [Piece(Kind.TOOL, text, 1, 0.0, 0, []) for text in texts]
    return RUNTIMES["claude-hook"].corpus([pieces])


def shortlisted(rows, steps):
    return rows[steps[rows["step"]]][["step", "rule", "channels"]].tolist()


@pytest.mark.parametrize("seed", range(4))
def test_spared_steps_turn_out_as_they_did(corpus, seed):
    rng = random.Random(seed)
    triggers = [hook_trigger(Channel.KEYWORD, f"k{number}") for number in range(LESSONS)]
    rules = [
        Rule(str(number), (trigger,), prose(rng, rng.randint(3, 25)), bonus=rng.random() * 2)
        for number, trigger in enumerate(triggers)
    ]
    # Keyword hits make races between lessons that BM25 helps and lessons that it does not.
    hits = [pack_hits(sorted(rng.sample(range(STEPS), 400))) for _ in range(10)]
    hits += [NO_HITS] * (LESSONS - len(hits))
    before = Replay(LoadedLibrary("claude-hook", rules), corpus, hits, [None])
    old = incremental.shortlist_steps(before)
    every = np.ones(STEPS, bool)
    for number in rng.sample(range(LESSONS), 6):
        document = rules[number].document[rng.randint(0, 2) :] + prose(rng, rng.randint(1, 3))
        edited = rules.copy()
        edited[number] = rules[number]._replace(document=document)
        after = before._replace(loaded=LoadedLibrary("claude-hook", edited))
        spared = ~incremental._drifting_steps(before, after, old.curves)
        new = incremental.shortlist_steps(after)
        assert shortlisted(new.rows, spared) == shortlisted(old.rows, spared)
        assert shortlisted(new.rows, every) != shortlisted(old.rows, every)
        assert spared.mean() > 0.5


def decisions(firings):
    return firings[["step", "rule", "channels"]].tolist()


@pytest.mark.parametrize("seed", range(3))
def test_selecting_again_decides_as_selecting_afresh(seed):
    """In short sessions, so that one step's change is often the only one of its session."""
    rng = random.Random(seed)
    runtime = RUNTIMES["claude-hook"]
    texts = (" ".join(prose(rng, rng.randint(1, 12))) for _ in range(STEPS))
    pieces = [Piece(Kind.PROMPT, text, 1, 0.0, 0, []) for text in texts]
    corpus = runtime.corpus([pieces[start : start + 2] for start in range(0, STEPS, 2)])
    rules = [
        Rule(str(number), (hook_trigger(Channel.KEYWORD, f"k{number}"),), prose(rng, 8))
        for number in range(12)
    ]
    steps = [set(rng.sample(range(STEPS), STEPS // 4)) for _ in rules]

    def replay():
        hits = [pack_hits(sorted(own)) for own in steps]
        return Replay(
            LoadedLibrary("claude-hook", rules.copy()), corpus, hits, [None] * (STEPS // 2)
        )

    before = replay()
    moved = np.zeros(STEPS, bool)
    for number in (3, 4):
        toggled = rng.sample(range(STEPS), STEPS // 4)
        moved[toggled] = True
        steps[number] ^= set(toggled)
        rules[number] = rules[number]._replace(document=prose(rng, 9))
    after = replay()
    again = runtime.select_again(after, PreviousReplay(before, runtime.select(before), moved))
    assert decisions(again) == decisions(runtime.select(after))


def curves_of(scores, least_z=None):
    return bm25._standing_out(scores, least_z).curves


@pytest.mark.parametrize(
    "edit",
    [
        pytest.param(lambda rng, words: words + ("unheard",) * 900, id="far longer"),
        pytest.param(lambda rng, words: words[:1], id="far shorter"),
        pytest.param(lambda rng, words: prose(rng, len(words)), id="other words"),
    ],
)
def test_no_score_moves_further_than_its_bound(edit):
    rng = random.Random(0)
    others = [prose(rng, rng.randint(3, 25)) for _ in range(20)]
    first = prose(rng, 5) + ("padding",) * 100
    old, new = Bm25([first, *others]), Bm25([edit(rng, first), *others])
    texts = [prose(rng, rng.randint(1, 30)) for _ in range(300)]
    assert_movement_is_bounded(old, new, texts)


def test_a_score_that_towers_over_the_rest_moves_no_further_than_its_bound():
    others = [("rare",) + ("filler",) * 300, *[("common",)] * 30]
    old, new = Bm25([("padding",), *others]), Bm25([("padding",) * 100, *others])
    assert_movement_is_bounded(old, new, [("rare",) * 50 + ("common",)])


def assert_movement_is_bounded(old, new, texts):
    """Where the first lesson is the edited one."""
    words = sorted({word for text in texts for word in text})
    counts = np.array([[text.count(word) for word in words] for text in texts])
    before, after = (counts @ index.matrix(keys_of(words)) for index in (old, new))

    terms = Terms.of([" ".join(text).encode() for text in texts])
    movement = score_movement(curves_of(before), terms, old, new)
    moved = (after - before)[:, 1:]
    assert not (abs(moved).max(axis=1) > movement.most + ROUNDING).any()
    assert not (np.linalg.norm(moved, axis=1) > movement.distance + ROUNDING).any()
    assert movement.before[:, 0] == pytest.approx(before[:, 0])
    assert movement.after[:, 0] == pytest.approx(after[:, 0])


class MovedScores:
    """Random scores at many steps, before and after an edit to the first lesson.

    Each step's scores move in a mix of the worst ways: all alike, apart, and one by one.
    """

    def __init__(self, lessons, least_z):
        rng = np.random.default_rng(lessons)
        shape = (40_000, lessons)

        def sometimes(values):
            return values * (rng.random((shape[0], 1)) < 0.5)

        def per_step(low, high):
            return rng.uniform(low, high, (shape[0], 1))

        before = per_step(1, 45) + rng.exponential(1, shape) ** per_step(0.3, 2) * per_step(0.1, 6)
        apart = before - before.mean(axis=1, keepdims=True)
        size = before.std(axis=1, keepdims=True) * 10 ** per_step(-2.5, 0.3)
        moved = sometimes(per_step(-1, 1)) + sometimes(
            apart / abs(apart).max(axis=1, keepdims=True) * per_step(-1, 1)
        )
        moved += sometimes(rng.choice([-1, 0, 0, 1], shape))
        after = np.maximum(before + moved * size, 0.01)
        after[:, :1] = abs(before[:, :1] + sometimes(size * per_step(-4, 4)))
        for scores in (before, after):
            scores[rng.random(shape[0]) < 0.1, 0] = 0

        self.least_z = least_z
        self.before, self.after = before, after
        self.curves = curves_of(before, least_z)
        others = (after - before)[:, 1:]
        self.movement = ScoreMovement(
            abs(others).max(axis=1), np.linalg.norm(others, axis=1), before[:, :1], after[:, :1]
        )

    def gate_and_z(self, scores):
        count = (scores > 0).sum(axis=1)
        scoring = np.where(scores > 0, scores, np.nan)
        mean, spread = np.nanmean(scoring, axis=1), np.nanstd(scoring, axis=1)
        gate = mean + bm25.needed_z(count, self.least_z) * spread
        return gate, (scoring - mean[:, None]) / spread[:, None]

    def gains(self, scores):
        """The z that each lesson gains by, or 0."""
        passing = bm25._standing_out(scores, self.least_z)
        gains = np.zeros(scores.shape)
        gains[passing.step, passing.column] = passing.z
        return gains


@pytest.fixture(scope="module", params=[(3, None), (4, 0.2), (8, None), (12, 0.5), (30, 1.0)])
def moved(request):
    return MovedScores(*request.param)


def test_no_gate_or_z_shifts_further_than_its_bound(moved):
    shifts = curve_shifts(moved.curves, moved.movement, moved.least_z)
    old_gate, old_z = moved.gate_and_z(moved.before)
    new_gate, new_z = moved.gate_and_z(moved.after)
    gains = moved.before >= old_gate[:, None]
    gains[:, 0] = False
    changes = np.ma.array(new_z - old_z, mask=~gains)
    assert (shifts.scoring == (moved.after > 0).sum(axis=1)).all()
    assert (abs(new_gate - old_gate) <= shifts.gate + 1e-5).all()
    assert (abs(changes).max(axis=1) <= shifts.z + 1e-5).all()
    assert (changes.ptp(axis=1) <= shifts.lead + 1e-5).all()


def test_the_same_lessons_gain_at_a_step_that_is_spared(moved):
    spared = ~doubtful_steps(moved.curves, moved.movement, moved.least_z)
    before, after = moved.gains(moved.before)[spared], moved.gains(moved.after)[spared]
    assert spared.mean() > 0.05
    assert ((before > 0) == (after > 0)).all()
    assert not after[:, 0].any()


def test_no_lead_is_lost_at_a_step_that_is_spared(moved):
    before = moved.gains(moved.before)
    changes = np.ma.array(moved.gains(moved.after) - before, mask=before == 0)
    for race, lost in [("lone_lead", abs(changes).max(axis=1)), ("lead", changes.ptp(axis=1))]:
        curves = moved.curves.copy()
        curves[race] = lost.filled(0)
        assert doubtful_steps(curves, moved.movement, moved.least_z).all()


def test_a_score_that_moves_against_all_the_others_shifts_its_z_within_the_bound():
    """Its own move and the mean's add up. One low outlier keeps the best z small."""
    before = np.array([[0, 1, *[10] * 100]], float)
    moved = np.array([[0, -1, 1, *[-1] * 99]]) / 1000
    distance = np.linalg.norm(moved, axis=1)
    movement = ScoreMovement(moved.max(axis=1), distance, before[:, :1], before[:, :1])
    old_z, new_z = ((x[1] - x.mean()) / x.std() for x in (before[0, 1:], (before + moved)[0, 1:]))
    assert new_z - old_z <= curve_shifts(curves_of(before, 0.05), movement, 0.05).z[0]


def stays(before, after, **curve):
    """Whether one step is spared, at which only the first lesson's score changes."""
    before, after = np.array([before], float), np.array([after], float)
    curves = curves_of(before)
    for name, value in curve.items():
        curves[name] = value
    movement = ScoreMovement(np.zeros(1), np.zeros(1), before[:, :1], after[:, :1])
    return not doubtful_steps(curves, movement, None)[0]


@pytest.mark.parametrize("margin", ["slack", "lone_lead", "lead"])
def test_a_margin_that_rounding_could_use_up_spares_nothing(margin):
    scores = [1, 2, 3, 9]
    assert stays(scores, scores, **{margin: 1e-3})
    assert not stays(scores, scores, **{margin: 1e-6})


def test_an_edited_lesson_that_comes_near_the_gate_is_not_spared():
    """The slack says nothing of it, since its score is not among those that move a little."""
    others = [10, 12] * 200
    assert stays([11, *others], [14.5, *others])
    assert not stays([11, *others], [14.95, *others])


def test_a_lesson_that_scores_alone_is_spared_unless_it_is_edited_or_joined():
    assert stays([0, 5, 0], [0, 5, 0])
    assert not stays([0, 5, 0], [2, 5, 0])
    assert not stays([5, 0, 0], [0, 0, 0])
    assert not stays([0, 5, 4], [0, 5, 4])
