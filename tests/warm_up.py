"""Compiles the kernels once, before test processes would each do it side by side."""

from edgewise.analysis.profiles import make_recipe
from edgewise.analysis.stages import warm_up
from edgewise.retrieval.modes import warm_up_queries
from edgewise.store.vectors.embedded import warming
from edgewise.vision.tracking import watcher

if __name__ == "__main__":
    watcher.warm_up()
    warming.warm_up()
    recipe = make_recipe("classic")
    warm_up(recipe.to_json())
    warm_up_queries(recipe)
