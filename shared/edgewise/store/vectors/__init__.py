"""The vectors that are searched: in Qdrant Edge, in this process, or on a Qdrant server."""
