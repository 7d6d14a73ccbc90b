"""Made-up invoices and screenshots. Each kind has one template, so they differ only in their small print."""

import string

import cv2
import numpy as np

_FONT = cv2.FontFace("sans")


def _write(page, text, x, y, size, colour=(20, 20, 20)):
    cv2.putText(page, text, (x, y), colour, _FONT, size)


def _words(random, count):
    letters = list(string.ascii_lowercase)
    return " ".join("".join(random.choice(letters, random.integers(3, 9))) for _ in range(count))


def invoice(seed, items_seed=None):
    """A4 at 100 dots an inch. Those with one `items_seed` differ only in their number and their date."""
    random = np.random.default_rng(seed)
    page = np.full((1169, 827, 3), 255, np.uint8)
    page[:130] = 32, 72, 128
    _write(page, "INVOICE  Example Supplies", 60, 80, 40, (255, 255, 255))
    _write(page, f"Number {random.integers(1000, 9999)} of {random.integers(1, 29)} May", 60, 190, 20)
    random = random if items_seed is None else np.random.default_rng(items_seed)
    _write(page, f"Customer {_words(random, 2)}", 60, 216, 20)
    for top in range(300, 900, 50):
        page[top, 60:770] = 150
        _write(page, _words(random, 3), 70, top + 32, 18)
        _write(page, f"{random.uniform(10, 999):.2f}", 680, top + 32, 18)
    _write(page, "Payable within thirty days. Thank you for your order.", 60, 1070, 18)
    return page


def screenshot(seed):
    """A mail program, with the same folders each time and other messages."""
    random = np.random.default_rng(seed)
    screen = np.full((800, 1280, 3), 250, np.uint8)
    screen[:48], screen[48:, :220] = (40, 44, 52), (226, 230, 238)
    _write(screen, "Mail      File   Edit   View   Help", 16, 32, 18, (240, 240, 240))
    for row, folder in enumerate(["Inbox", "Drafts", "Sent", "Archive", "Spam", "Bin"]):
        _write(screen, folder, 30, 100 + 40 * row, 17)
    for top in range(60, 740, 68):
        cv2.circle(screen, (262, top + 32), 20, (90, 130, 200), -1, cv2.LINE_AA)
        _write(screen, _words(random, 2), 300, top + 28, 17)
        _write(screen, _words(random, 9), 300, top + 52, 14, (110, 110, 110))
        screen[top + 66, 240:1260] = 215
    return screen
