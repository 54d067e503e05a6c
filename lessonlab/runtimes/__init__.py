"""The programs that inject lessons, replayed exactly: load, steps, score, select."""
