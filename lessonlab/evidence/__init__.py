"""What scenarios, logs and rewards say about a library."""
