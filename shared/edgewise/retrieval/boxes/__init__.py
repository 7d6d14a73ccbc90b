"""Boxes that fit: a closer look at the few matches that are returned, whichever method found them."""

from edgewise.retrieval.boxes.choosing import refine_boxes

__all__ = ["refine_boxes"]
