"""Copies of a picture: finding likely pairs, laying one over the other, and comparing their pixels."""
