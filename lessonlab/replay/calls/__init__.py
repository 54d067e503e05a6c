"""The tool calls of each session, and its failures by cause. None of it depends on the lessons."""
