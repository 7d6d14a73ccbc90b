"""Groups of copies: python -m benchmarks.duplicates [copies] [growth]

The peer is imagededup, with its four hashes. `make bench` installs it.
"""

import itertools
import sys
import time
from collections import Counter
from unittest.mock import Mock

import numpy as np

from benchmarks.common import DATA, index_of, print_table, read_rgb, run_named, use_one_core
from benchmarks.datasets import gallery_paths, saved
from benchmarks.documents import invoice, screenshot
from benchmarks.edits import EDITS


def family(name, original, edits):
    """An original's path, and then those of its copies, by the edit."""
    paths = {"original": original}
    for edit in edits:
        random = np.random.default_rng(list(f"{name} {edit}".encode()))
        paths[edit] = saved(
            f"{name}-{edit}",
            lambda edit=edit, random=random: EDITS[edit](read_rgb(original), random),
            int(random.uniform(70, 95)),
        )
    return paths


def families():
    """Most thresholds were chosen on the first 40 voc photos, half of ukbench, and other documents."""
    originals = {
        "voc": (sorted(map(str, DATA.glob("voc/photos/*")))[-60:], 1),
        "ukbench": (gallery_paths("ukbench")[260:] + gallery_paths("ukbench")[24:28], 8),
        "invoice": ([saved(f"invoice-{n}", lambda n=n: invoice(500 + n), 92) for n in range(30)], 6),
        "reissued": ([saved(f"reissued-{n}", lambda n=n: invoice(600 + n, 1), 92) for n in range(10)], 10),
        "screen": ([saved(f"screen-{n}", lambda n=n: screenshot(500 + n), 92) for n in range(30)], 6),
    }
    return [
        family(f"{kind}-{number}", path, EDITS if number % copied_every == 0 else ())
        for kind, (paths, copied_every) in originals.items()
        for number, path in enumerate(paths)
    ]


def pairs_in(groups):
    return {pair for group in groups for pair in itertools.combinations(sorted(group), 2)}


def hashed_pairs(paths):
    """For each of imagededup's hashes: its name, the pairs within each distance, and its CPU time."""
    # These would need PyTorch and Matplotlib, and the hashes use neither.
    for module in ("methods.cnn", "utils.models", "utils.plotter"):
        sys.modules[f"imagededup.{module}"] = Mock()
    from imagededup import methods

    for name in ("PHash", "DHash", "AHash", "WHash"):
        start, hasher = time.process_time(), getattr(methods, name)(verbose=False)
        hashes = np.array([int(hasher.encode_image(path), 16) for path in paths], np.uint64)
        distances = np.bitwise_count(hashes[:, None] ^ hashes)
        seconds = time.process_time() - start
        for most in (10, 2):
            near = np.argwhere(np.triu(distances <= most, 1))
            yield f"{name}, {most} bits", {(paths[a], paths[b]) for a, b in near}, seconds


def copies():
    known = families()
    paths = sorted(path for each in known for path in each.values())
    true = pairs_in(each.values() for each in known)

    def row(name, found, seconds):
        by_edit = Counter(
            edit
            for each in known
            for edit, path in each.items()
            if tuple(sorted((each["original"], path))) in found
        )
        copied = sum(len(each) > 1 for each in known)
        right = len(found & true)
        return [name, right / len(found), right / len(true), *(by_edit[e] / copied for e in EDITS), seconds]

    with index_of(paths, "duplicates") as index:
        start = time.process_time()
        groups = [[image.name for image in group] for group in index.duplicates()]
        rows = [row("Edgewise", pairs_in(groups), time.process_time() - start)]
    rows += [row(*each) for each in hashed_pairs(paths)]
    title = f"{len(true):,} pairs of copies among {len(paths):,} pictures"
    print_table(title, ["", "precision", "recall", *EDITS, "CPU seconds"], rows)
    originals = {each["original"] for each in known}
    print(f"\nThe original is the best copy in {np.mean([group[0] in originals for group in groups]):.0%}")


def growth():
    """All the pictures against a tenth, with the same share of copies."""
    known, rows = sorted(families(), key=len), []
    for name, chosen in (("duplicates-tenth", known[::10]), ("duplicates", known)):
        with index_of([path for each in chosen for path in each.values()], name) as index:
            if not rows:
                index.duplicates()  # loads the kernels
            start = time.process_time()
            index.duplicates()
            rows.append([len(index), time.process_time() - start])
    print_table("Growth", ["pictures", "CPU seconds"], rows)


if __name__ == "__main__":
    use_one_core()
    run_named(copies, growth)
