"""Embedded mode's vector store: immutable segment files, which are merged in the background.

Nothing here holds the GIL for long or makes a query wait for a write.
"""

from edgewise.store.vectors.embedded.collection import EmbeddedCollection, EmbeddedStore

__all__ = ["EmbeddedCollection", "EmbeddedStore"]
