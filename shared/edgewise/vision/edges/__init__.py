"""Edge maps, and the fragments that are traced in them."""
