"""Exact, fast search of the text that runtimes read."""
