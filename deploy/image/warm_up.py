"""Fetches the network and compiles the kernels of every profile, so that no container has to."""

from edgewise.analysis.profiles import PROFILES, make_recipe, prepare
from edgewise.analysis.stages import warm_up
from edgewise.retrieval.modes import warm_up_queries

if __name__ == "__main__":
    for recipe in map(make_recipe, PROFILES):
        prepare(recipe)
        warm_up(recipe.to_json())
        warm_up_queries(recipe)
