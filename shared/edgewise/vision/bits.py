"""Counting bits, for kernels that compare binary codes."""

import numpy as np

from edgewise.vision.compiled import kernel


@kernel
def bits_set(word: np.uint64) -> int:
    """The compiler knows this idiom, and makes one instruction of it."""
    word = word - ((word >> np.uint64(1)) & np.uint64(0x5555555555555555))
    word = (word & np.uint64(0x3333333333333333)) + ((word >> np.uint64(2)) & np.uint64(0x3333333333333333))
    word = (word + (word >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
    return int(np.int64((word * np.uint64(0x0101010101010101)) >> np.uint64(56)))
