"""Past sessions: finding them, the index and its cache, search, and replay over all of it."""
