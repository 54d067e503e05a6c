"""The process in which users' patterns run. It imports nothing of lessonlab, to start at once."""

import faulthandler
import marshal
import re
import signal
import struct
import sys
import time
import warnings

SIZE_BYTES = 8
REPLY = struct.Struct("<qqd")
"""For one text: where the match starts and ends, or -1, and the seconds that it took."""

if sys.platform == "win32":
    OUT_OF_TIME = 1
    """The exit status of a child that its timer ended."""

    def _end_after(seconds: float) -> None:
        # This timer is a C thread, so it fires even while `re` holds the interpreter.
        faulthandler.dump_traceback_later(seconds, exit=True)

else:
    OUT_OF_TIME = -signal.SIGPROF

    def _end_after(seconds: float) -> None:
        # This timer counts processor time, so a busy machine makes no text look slow.
        signal.setitimer(signal.ITIMER_PROF, seconds)


_WHILE_IDLE = 1e6


def serve() -> None:
    warnings.simplefilter("ignore")
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    requests = sys.stdin.buffer
    replies = sys.stdout.buffer
    while size := int.from_bytes(requests.read(SIZE_BYTES)):
        pattern, flags, texts, limits = marshal.loads(requests.read(size))
        search = re.compile(pattern, flags).search
        for text, limit in zip(texts, limits, strict=True):
            _end_after(limit)
            clock_before = time.perf_counter()
            processor_before = time.thread_time()
            found = search(text)
            # The clock runs on while other processes do, and processor time may come in ticks.
            seconds = min(time.thread_time() - processor_before, time.perf_counter() - clock_before)
            start, end = found.span() if found else (-1, -1)
            replies.write(REPLY.pack(start, end, seconds))
            replies.flush()
        _end_after(_WHILE_IDLE)


if __name__ == "__main__":
    serve()
