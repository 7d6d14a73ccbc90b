"""Matching by colour alone, on small thumbnails."""
