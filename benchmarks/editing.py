"""Moving and relabelling 1,000 indexed files, through the library and the command line.

python -m benchmarks.editing
"""

import shutil
import subprocess
import time

import edgewise
from benchmarks.common import DATA, SCRATCH, print_table
from tests.commands import EDGEWISE


def seconds(action):
    start = time.perf_counter()
    action()
    return f"{time.perf_counter() - start:.2f}"


def main():
    shutil.rmtree(folder := SCRATCH / "editing", ignore_errors=True)
    photos, data = shutil.copytree(DATA / "corel1k", folder / "first"), folder / "data"

    def command(*arguments):
        subprocess.run(
            [*EDGEWISE, "index", photos, "--data", data, *arguments], check=True, capture_output=True
        )

    with edgewise.Index(data, "classic") as index:
        count = len(index.add(photos))
        photos = photos.rename(folder / "second")
        rows = [
            ["library", seconds(lambda: index.add(photos)), seconds(lambda: index.add(photos, labels="a"))]
        ]
        assert len(index.search(next(photos.rglob("*.jpg")), labels="a", limit=count, method="cedd")) == count
    photos = photos.rename(folder / "third")
    rows.append(["command line", seconds(command), seconds(lambda: command("--label", "b"))])
    print_table(f"Editing {count:,} files, seconds", ["through", "move", "relabel"], rows)
    shutil.rmtree(folder)


if __name__ == "__main__":
    main()
