"""lessonlab's own hook: the live entry point, and the logic that its replay shares.

It starts at every prompt and tool call, so nothing here imports numpy, msgspec, yaml or pathlib.
"""
