"""The real networks, for the tests that need them."""

import os

import pytest

from edgewise.errors import RecipeError
from edgewise.networks import fetch_towers
from edgewise.networks.dinov2 import DINOV2_SMALL
from edgewise.networks.files import cached_path, source_file
from edgewise.networks.siglip2 import image, text

IN_CI = os.environ.get("CI") == "true"


def require_weights():
    """DINOv2's file, downloaded if need be. Without a connection the test is skipped, except in CI."""
    try:
        return source_file(DINOV2_SMALL)
    except RecipeError as error:
        if IN_CI:
            raise
        pytest.skip(str(error))


def require_towers():
    """SigLIP 2 is 1.5 GB, so only CI downloads it. Elsewhere the test runs if the cache has it."""
    if not IN_CI and not all(cached_path(built).exists() for built in (*image.FILES, *text.FILES)):
        pytest.skip("SigLIP 2 is not in the cache: `python -m edgewise.networks` downloads it (1.5 GB)")
    fetch_towers()
