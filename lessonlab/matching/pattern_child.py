"""The process in which users' patterns run. It imports nothing of lessonlab, to start at once."""

import faulthandler
import marshal
import re
import sys
import warnings


def serve() -> None:
    warnings.simplefilter("ignore")
    requests, replies = sys.stdin.buffer, sys.stdout.buffer
    while size := int.from_bytes(requests.read(8)):
        pattern, flags, texts, seconds = marshal.loads(requests.read(size))
        # This timer is a C thread, so it fires even while `re` holds the interpreter.
        faulthandler.dump_traceback_later(seconds, exit=True)
        spans = [found and found.span() for found in map(re.compile(pattern, flags).search, texts)]
        faulthandler.cancel_dump_traceback_later()
        reply = marshal.dumps(spans)
        replies.write(len(reply).to_bytes(8) + reply)
        replies.flush()


if __name__ == "__main__":
    serve()
