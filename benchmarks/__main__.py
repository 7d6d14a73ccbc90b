"""Every benchmark, each in a process of its own: `python -m benchmarks [GROUP...]`, or `make bench`."""

import subprocess
import sys

GROUPS = {
    # About 7 minutes on two cores.
    "speed": """
        decoding timing, regions speed, edges timing, proposals timing, sketches timing, objects timing,
        network timing, ingestion stages, ingestion stages deep, ingestion rate, ingestion rate deep,
        ingestion rate full, ingestion awkward, ingestion start, ingestion overload,
        tracks speed, editing, text timing""",
    # About two hours.
    "quality": """
        quality classic, quality deep, regions segmenters, regions scores, edges quality, proposals quality,
        proposals peers, proposals ablation, sketches ablation boxes threshold, strokes,
        objects crops paper, duplicates copies growth, detail sheets cost size crowd, boxes,
        tracks again, tracks following, decoding memory gate,
        network methods kinds thresholds, quality full, text captions scenes thresholds, rivals""",
    # About half an hour. These need mediamtx, Java and Maven.
    "live": "cameras alert quiet empty size eight, cluster, services, retention, interfaces",
    # Two hours.
    "soak": "cameras soak",
    # About two hours, and 65 GB of disk. The console needs Chromium.
    "scale": """
        scale clear, scale build 3225, recall 3225, scale build 10000, scale search 10000, console,
        scale build, scale search, recall, scale stalls, scale deleting, scale updating, scale commands""",
}


def main(*groups):
    """One that fails does not keep the others from running."""
    if unknown := set(groups) - set(GROUPS):
        sys.exit(f"there is no group {unknown.pop()!r}: choose from {', '.join(GROUPS)}")
    failed = []
    for group in groups or ["speed"]:
        for name, *arguments in map(str.split, GROUPS[group].split(",")):
            if subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments]).returncode:
                failed.append(" ".join([name, *arguments]))
    if failed:
        sys.exit(f"these failed: {', '.join(failed)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
