"""Perceptual grouping of edges and strokes, and the object proposals that it gives."""
