"""Child processes, threads, memory and metrics. Nothing here knows about pictures."""
