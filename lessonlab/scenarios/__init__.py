"""Scenario files, private labels, their scores, and the baseline."""
