"""What to change: findings, suggestions, tuned keywords, and what an edit would do."""
