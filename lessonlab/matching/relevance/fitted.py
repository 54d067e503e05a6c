"""The score's fitted numbers, written by scripts/fit_relevance.py."""

INTERCEPT = -6.46
SIMILARITY = 14.04
SPECIFICITY = 0.87
LESSON_SPREAD = 1.28
"""The standard deviation of a lesson's own error in the log-odds."""
