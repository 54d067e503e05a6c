"""Relevance over history: for any piece, for a replay's injections, and where a lesson belongs."""

from lessonlab.evidence.relevance.injections import InjectionScores
from lessonlab.evidence.relevance.scorer import Explained, LikelyMoments, Relevance

__all__ = ["Explained", "InjectionScores", "LikelyMoments", "Relevance"]
