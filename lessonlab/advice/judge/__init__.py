"""Real moments to label right or wrong."""
