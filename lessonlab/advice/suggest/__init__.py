"""Ranked fixes, each replayed on scenarios and history."""
