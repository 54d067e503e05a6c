"""Lesson files as their authors wrote them, and their identity."""
