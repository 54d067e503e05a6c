"""One reader per transcript format, all giving one Session with its parts marked by source."""
