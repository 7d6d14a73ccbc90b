"""The text tower: from words, in any of many languages, to an embedding."""

import os
import re
import shutil
import unicodedata
from pathlib import Path

import numpy as np

from edgewise.errors import InvalidInputError, LimitError
from edgewise.models import shipped_model
from edgewise.networks.runner import Runner
from edgewise.networks.siglip2 import SIGLIP2_BASE, TOKENIZER
from edgewise.networks.sources import Built
from edgewise.vision.arrays import Array
from edgewise.vision.vectors import unit

#: With the mark of its end.
MOST_TOKENS = 64
_TABLE_ROWS_AT_ONCE = 16_000


class TextTower:
    def __init__(self, graph: Path, table: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        # Somebody is waiting for each pass, so it may take a second core.
        self._run = Runner(graph, threads=min(2, os.cpu_count() or 1))
        # Mapped, so that only the rows of words that were asked for are ever in memory.
        self._table = np.load(table, mmap_mode="r")
        self._tokenizer = Tokenizer.from_file(str(tokenizer)).compile()

    def __call__(self, text: str) -> Array:
        """A unit vector."""
        return unit(self._run(**self.inputs(text))[0].ravel())

    def inputs(self, text: str) -> dict[str, Array]:
        words = " ".join(unicodedata.normalize("NFC", text).lower().split())
        words = re.sub(r" (?=[.,;:!?](?: |$))", "", words)  # a mark that stands apart is another token
        if not words:
            raise InvalidInputError("the text is empty: say what to look for, such as 'a white van'")
        ids = self._tokenizer.encode(words, encode_special_tokens=True).ids
        if len(ids) > MOST_TOKENS:
            raise LimitError(
                f"the text is too long: it has {len(ids) - 1} tokens (words, or parts of words), "
                f"and the network reads {MOST_TOKENS - 1}"
            )
        return {"tokens": self._table[list(ids)].astype(np.float32)[None]}


def _write_graph(weights: Path, path: Path) -> None:
    from edgewise.networks.siglip2.text_graph import build_text_graph  # only the first run loads onnx
    from edgewise.networks.siglip2.weights import tower_weights

    path.write_bytes(build_text_graph(tower_weights(weights, "text_model."), shipped_model("text_ranges")))


def _write_table(weights: Path, path: Path) -> None:
    from safetensors import safe_open

    from edgewise.networks.siglip2.weights import TOKEN_TABLE

    with safe_open(weights, "np") as file, path.open("wb") as out:
        table = file.get_slice(TOKEN_TABLE)
        shape = tuple(table.get_shape())
        np.lib.format.write_array_header_1_0(out, {"descr": "<f2", "fortran_order": False, "shape": shape})
        for start in range(0, shape[0], _TABLE_ROWS_AT_ONCE):
            out.write(table[start : start + _TABLE_ROWS_AT_ONCE].astype("<f2").tobytes())


FILES = (
    Built(SIGLIP2_BASE, "text-1.onnx", _write_graph),
    Built(SIGLIP2_BASE, "tokens-1.npy", _write_table),
    Built(SIGLIP2_BASE, "tokenizer-1.json", shutil.copyfile, made_from=TOKENIZER),
)
