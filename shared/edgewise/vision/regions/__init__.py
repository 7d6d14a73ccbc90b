"""EI-MST regions, their descriptors, and the appearance of a whole picture."""
