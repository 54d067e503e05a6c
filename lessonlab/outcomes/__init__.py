"""What really happened in past sessions: logs, rewards, and the statistics on them."""
