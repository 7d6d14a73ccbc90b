"""Following what moves before a still camera, and knowing it again."""
