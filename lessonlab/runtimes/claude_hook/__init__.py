"""gptme-contrib's match-lessons.py, a Claude Code hook."""
