"""Relevance over history: for any piece, for a replay's injections, and where a lesson belongs."""

from lessonlab.study.relevance.injections import InjectionScores
from lessonlab.study.relevance.scorer import Explained, LikelyMoments, Relevance

__all__ = ["Explained", "InjectionScores", "LikelyMoments", "Relevance"]
