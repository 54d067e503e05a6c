"""The matrix and the shares add up to the hook's own BM25 scores."""

import random

import pytest

from lessonlab.matching.terms import Bm25, keys_of
from tests.runtimes import plain_reference, random_cases


def assert_scores_agree(documents, query):
    index = Bm25(documents)
    expected = pytest.approx(plain_reference.bm25(documents, query))
    known = sorted(set(query))
    assert [query.count(word) for word in known] @ index.matrix(keys_of(known)) == expected
    assert [sum(index.shares(query, n).values()) for n in range(len(documents))] == expected


def test_random_documents():
    rng = random.Random(0)
    documents = [rng.choices(random_cases.WORDS, k=rng.randint(1, 12)) for _ in range(30)]
    assert_scores_agree(documents, [*rng.choices(random_cases.WORDS, k=60), "unknown"])


def test_the_average_length_is_taken_for_at_least_one():
    assert_scores_agree([["git"], [], [], []], ["git"])
