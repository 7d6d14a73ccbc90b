"""Holds an index for test_model.py, and on request steps its clock, applies retention, or crashes."""

import json
import sys
from contextlib import ExitStack

import edgewise
from tests import crashing
from tests.stores import clock_stepped, retain

if __name__ == "__main__":
    crashing.install()
    with ExitStack() as clock, edgewise.Index(sys.argv[1], "classic", workers=1) as index:
        orders = {
            "step_clock": lambda seconds: clock.enter_context(clock_stepped(seconds)),
            "retain": lambda rules: retain(index, rules),
            "crash_at_write": crashing.crash_at_write,
            "clean": lambda _: index.engine.backend.cleaner.catch_up(),
        }
        print(json.dumps(index.folder.holder()), flush=True)
        for line in sys.stdin:
            order, argument = json.loads(line)
            orders[order](argument)
            print("done", flush=True)
