"""What the timed app writes to its pipe, when each thing has happened."""

READY = b"r"
SESSIONS = b"k"
SCENARIOS = b"s"
CHECK = b"c"
DRAFT_BEGUN = b"b"
DRAFT = b"d"
REVIEW = b"v"
