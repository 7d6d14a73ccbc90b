"""A worker process: it runs the calls that arrive on standard input, until its parent closes that."""

import logging
import os
import pickle
import sys

from edgewise.errors import EdgewiseError, InvalidInputError, UnavailableError
from edgewise.runtime.children import reply_pipe


def main() -> None:
    replies = reply_pipe()
    if hasattr(os, "nice"):
        os.nice(10)  # queries, in the parent, come first
    while True:
        try:
            call = pickle.load(sys.stdin.buffer)
        except (EOFError, pickle.UnpicklingError):
            return
        try:
            reply = call()
        except EdgewiseError as error:
            reply = error
        except OSError as error:
            reply = UnavailableError(f"a worker could not use the disk: {error}")
        except Exception as error:
            reply = InvalidInputError(f"it could not be processed: {type(error).__name__}: {error}")
        try:
            replies.write(pickle.dumps(reply, protocol=5))
            replies.flush()
        except BrokenPipeError:
            os._exit(0)  # the parent is gone, and exiting normally would try to flush again


if __name__ == "__main__":
    logging.basicConfig(format="%(message)s", level=sys.argv[1])
    main()
