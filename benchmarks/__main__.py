"""Every benchmark, each in a process of its own: `python -m benchmarks [GROUP...]`, or `make bench`."""

import subprocess
import sys

GROUPS = {
    # About 7 minutes on two cores.
    "speed": """
        decoding timing, regions speed, edges timing, proposals timing, sketches timing, objects timing,
        network timing, ingestion stages, ingestion stages deep, ingestion rate, ingestion rate deep,
        ingestion awkward, ingestion start, ingestion overload, tracks speed, editing, text timing""",
    # About 40 minutes.
    "quality": """
        quality classic, quality deep, regions segmenters, regions scores, edges quality, proposals quality,
        proposals peers, proposals ablation, sketches ablation boxes threshold, strokes,
        objects crops paper, duplicates copies growth, detail sheets cost size crowd, boxes,
        tracks again, tracks following,
        network methods kinds thresholds, quality full, text captions scenes thresholds""",
    # About 45 minutes. These need mediamtx, Java and Maven.
    "live": """
        cameras alert quiet empty size eight soak,
        cluster, cluster deep, services, retention, interfaces, interfaces deep""",
    # About three hours, and 60 GB of disk.
    "scale": """
        scale build 10000, scale search 10000, scale recall 10000, scale commands 10000,
        scale build, scale search, scale recall, scale steady, scale commands,
        scale build 100000 deep, scale search 100000 deep, scale recall 100000 deep, scale steady 100000 deep,
        scale build 10000 deep, scale search 10000 deep,
        text scale, store churn, store search, metadata build, metadata search, metadata update""",
}

if __name__ == "__main__":
    for group in sys.argv[1:] or ["speed"]:
        for name, *arguments in map(str.split, GROUPS[group].split(",")):
            subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
