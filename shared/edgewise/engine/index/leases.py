"""Sole ownership of a camera or a job among replicas, for a limited time."""

import json
import time

from edgewise.store.catalogue.documents import Documents


def holds(documents: Documents, name: str, owner: str, seconds: float) -> bool:
    """Whether `owner` has the lease, for at least this much longer."""
    holder, remaining = _read(documents, name)
    return holder == owner and remaining > seconds


def take(documents: Documents, name: str, owner: str, seconds: float) -> bool:
    """Take or renew a lease, unless somebody else has it."""
    holder, remaining = _read(documents, name)
    if holder != owner and 0 < remaining <= 2 * seconds:  # any longer, and the clock has stepped back
        return False
    documents.put("lease", name, json.dumps([owner, time.time() + seconds]).encode())
    return True


def release(documents: Documents, name: str, owner: str) -> None:
    if _read(documents, name)[0] == owner:
        documents.remove("lease", [name])


def _read(documents: Documents, name: str) -> tuple[str, float]:
    holder, until = json.loads(documents.get("lease", name) or b'["", 0]')
    return holder, until - time.time()
