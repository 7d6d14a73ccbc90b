"""What the library returns."""

from edgewise.client.results.alerts import Alert, AlertMatch
from edgewise.client.results.hits import Copy, DuplicateGroup, Hit, Run
from edgewise.client.results.images import AddResult, Box, ImageInfo, name_of
from edgewise.client.results.tracks import Crop, Step, Track

__all__ = [
    "AddResult",
    "Alert",
    "AlertMatch",
    "Box",
    "Copy",
    "Crop",
    "DuplicateGroup",
    "Hit",
    "ImageInfo",
    "Run",
    "Step",
    "Track",
    "name_of",
]
