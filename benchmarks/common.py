"""What the benchmarks share: the data, one-core timing and tables."""

import hashlib
import os
import statistics
import sys
import time
from contextlib import suppress
from itertools import chain
from pathlib import Path

import cv2
import psutil
from threadpoolctl import threadpool_limits

import edgewise
from edgewise.analysis.profiles import make_recipe

SCRATCH = Path(os.environ.get("BENCHMARK_SCRATCH", Path(__file__).parents[1] / ".cache" / "benchmarks"))
WORKERS = int(os.environ.get("BENCHMARK_WORKERS", 0)) or None
DATA = Path(os.environ.get("BENCHMARK_DATA", Path(__file__).parents[2] / "shared" / "data"))


def run_named(*benchmarks):
    """Run those that the command line names, or else the first."""
    by_name = {benchmark.__name__: benchmark for benchmark in benchmarks}
    for name in sys.argv[1:] or [*by_name][:1]:
        if name not in by_name:
            sys.exit(f"choose from {', '.join(by_name)}")
        by_name[name]()


def index_of(paths, name, profile="classic", parameters=None):
    """An index of `paths`, kept between runs while the code that describes pictures stays the same."""
    package = Path(edgewise.__file__).parent
    code = b"".join(
        path.read_bytes()
        for part in ("vision", "analysis/features")
        for path in sorted((package / part).rglob("*.py"))
    )
    folder = SCRATCH / f"{name}-{make_recipe(profile, parameters).id}-{hashlib.sha256(code).hexdigest()[:8]}"
    index = edgewise.Index(folder, profile, parameters=parameters, workers=WORKERS)
    assert all(result.ok for result in index.add(paths))
    return index


def read_rgb(path):
    return cv2.imread(str(path), cv2.IMREAD_COLOR_RGB)


def use_one_core():
    cv2.setNumThreads(1)
    threadpool_limits(1)


def median_ms(function, inputs, clock=time.process_time):
    """The median time of `function` over `inputs`, after one call to warm it. CPU time by default."""
    function(inputs[0])
    times = []
    for item in inputs:
        start = clock()
        function(item)
        times.append(clock() - start)
    return 1000 * statistics.median(times)


def timed_ms(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return 1000 * (time.perf_counter() - start)


def print_table(title, header, rows):
    print(f"\n### {title}\n")
    for row in chain([header, ["---"] * len(header)], rows):
        cells = (f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row)
        print("| " + " | ".join(cells) + " |", flush=True)


def disk_bytes(folder):
    """What a folder takes up, in whole blocks."""
    total = 0
    for parent, _, names in os.walk(folder):  # unlike rglob, it survives folders that vanish
        for name in names:
            with suppress(FileNotFoundError):
                total += 512 * Path(parent, name).stat().st_blocks
    return total


def query_files(count):
    """For each mode, queries spread over a set of its kind."""
    patterns = {"photo": "ukbench/photos/*", "object": "voc/crops/*", "sketch": "sketchy/sketches/*/*"}
    found = {mode: sorted(DATA.glob(pattern)) for mode, pattern in patterns.items()}
    return {mode: paths[:: max(1, len(paths) // count)][:count] for mode, paths in found.items()}


def cpu_seconds(pid):
    """Of a process and its living children."""
    process = psutil.Process(pid)
    return sum(sum(each.cpu_times()[:2]) for each in (process, *process.children(recursive=True)))


def memory_mb(process):
    """Of a process and its children, with the mapped files that they hold, and shared pages counted once."""
    total = 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total >> 20
