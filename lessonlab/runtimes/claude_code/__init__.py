"""What Claude Code does with any lesson hook: when it runs one, and what it passes on."""
