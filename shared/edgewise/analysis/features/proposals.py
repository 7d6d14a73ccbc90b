"""The grouping stage's object boxes."""

import cv2

from edgewise.analysis.family import Family
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features import groups
from edgewise.analysis.features.edges import edge_fragments, edge_shape, working_shape
from edgewise.analysis.features.groups import edge_groups
from edgewise.vision.arrays import Array
from edgewise.vision.grouping.box_cues import EdgeLayout
from edgewise.vision.grouping.proposals import propose_boxes

#: The boxes that the view draws, best first.
_COLOURS = ((255, 214, 0), (0, 229, 255), (255, 64, 129), (118, 255, 3), (255, 145, 0), (179, 136, 255))


@feature("object_boxes")
def object_boxes(analysis: Analysis) -> Array:
    """int32, N x 4: x, y, width and height in the working image, best first. A blank picture has none."""
    parameters = analysis.recipe.parameters
    layout = EdgeLayout(analysis[edge_fragments], analysis[edge_groups], *analysis[edge_shape].tolist())
    return propose_boxes(
        layout,
        analysis[working_shape].tolist(),
        parameters["proposals.limit"],
        parameters["proposals.score"],
        analysis.recipe.model("proposals"),
    )


def _draw_boxes(analysis: Analysis) -> Array:
    picture = analysis.rgb.copy()
    for rank, (box, colour) in reversed(
        list(enumerate(zip(analysis[object_boxes].tolist(), _COLOURS, strict=False), 1))
    ):
        x, y = box[:2]
        cv2.rectangle(picture, box, colour, 2)
        cv2.rectangle(picture, (x, y, 16, 18), colour, cv2.FILLED)
        cv2.putText(
            picture, str(rank), (x + 3, y + 14), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (0, 0, 0), 1, cv2.LINE_AA
        )
    return picture


FAMILY = Family(
    "proposals",
    version=1,
    needs=(groups.FAMILY,),
    parameters={"proposals.limit": 32, "proposals.score": "learned"},
    models=("proposals",),
    carried={"grouping": (object_boxes,), "segmentation": (object_boxes,)},
    views={"boxes": _draw_boxes},
)
