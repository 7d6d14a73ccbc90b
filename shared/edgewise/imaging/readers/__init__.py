"""Readers for what Pillow's own plug-ins cannot open, or get wrong. Each gives a Pillow image."""
