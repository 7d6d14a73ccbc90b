"""The vectors that are searched: in files of this process's own, or on a Qdrant server."""
