"""From a working image to what the index holds: features, their recipes, and the stages."""
