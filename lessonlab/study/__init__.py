"""A library measured against the past: relevance, precision, cost and the lesson table."""
