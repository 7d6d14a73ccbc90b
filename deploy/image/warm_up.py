"""Compiles the kernels of every profile up to the one named, so that no container has to."""

import sys

from edgewise.analysis.profiles import PROFILES, make_recipe
from edgewise.analysis.stages import warm_up
from edgewise.retrieval.modes import warm_up_queries
from edgewise.vision.tracking import watcher

if __name__ == "__main__":
    watcher.warm_up()
    profiles = list(PROFILES)
    for recipe in map(make_recipe, profiles[: profiles.index(sys.argv[1]) + 1]):
        warm_up(recipe.to_json())
        warm_up_queries(recipe)
