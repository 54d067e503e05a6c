"""Two lesson sets side by side."""
