"""Sketches and outlines, and how their shapes are compared."""
