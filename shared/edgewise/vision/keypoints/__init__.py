"""Keypoints, their visual words, and geometric verification."""
