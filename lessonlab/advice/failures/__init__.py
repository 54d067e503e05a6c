"""Failures that recur: what they cost, which lessons are about them, and drafts of new ones."""
