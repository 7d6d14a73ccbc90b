"""The full profile's search methods: SigLIP 2's evidence, fused with the deep profile's."""

from edgewise.retrieval.full import photo, sketch, text
from edgewise.retrieval.method import Method

METHODS: dict[str, dict[str, Method]] = {
    "text": {"full": text.by_picture_and_boxes, "embedding": text.by_embedding},
    "photo": {"full": photo.by_all_evidence},
    "sketch": {"full": sketch.by_all_evidence},
}
