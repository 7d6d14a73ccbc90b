"""On PYTHONPATH, this gives workers a bug: while the file in $BUG exists, a label crashes or hangs them."""

import os
import sys
import time
from pathlib import Path

if "edgewise.runtime.worker" in sys.orig_argv:
    from edgewise.analysis import stages

    sound = stages.run_stages

    def fragile(picture, *rest):
        if Path(os.environ["BUG"]).exists():
            if "crash" in picture.image.labels:
                os._exit(11)
            if "hang" in picture.image.labels:
                time.sleep(600)
        return sound(picture, *rest)

    stages.run_stages = fragile
