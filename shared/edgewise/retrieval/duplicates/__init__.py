"""Groups of copies: one picture or video, resized, recompressed, relit, turned, mirrored or cropped."""

from edgewise.retrieval.duplicates.grouping import Copy, find_duplicates

__all__ = ["Copy", "find_duplicates"]
