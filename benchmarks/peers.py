"""What ingestion is timed against: OpenCV given the classic profile's work, and each network in float."""

import tempfile
from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from benchmarks.common import read_rgb
from edgewise.analysis.profiles import default_parameters
from edgewise.imaging.working import WORKING_SIDE, shrink
from edgewise.networks.dinov2 import DINOV2_SMALL, Dinov2
from edgewise.networks.dinov2_graph import BLOCKS, Block, embed
from edgewise.networks.files import built_file, source_file
from edgewise.networks.graph import Graph, under
from edgewise.networks.layers import Layer, normalised
from edgewise.networks.runner import Runner
from edgewise.networks.siglip2 import SIGLIP2_BASE, image
from edgewise.networks.siglip2.image_graph import build_image_graph
from edgewise.networks.siglip2.weights import tower_weights
from edgewise.vision.regions.segmentation import cell_side

SETTINGS = default_parameters("classic")
#: As ingestion's own search: no box is smaller than this share of the picture.
LEAST_BOX = 0.012
PIXELS = np.random.default_rng(0).integers(0, 256, (224, 224, 3), dtype=np.uint8)


def edge_boxes(edges, orientation, count=1000, least_area=1000):
    search = cv2.ximgproc.createEdgeBoxes(maxBoxes=count, minBoxArea=least_area)
    return np.reshape(search.getBoundingBoxes(edges, orientation)[0], (-1, 4))


def edge_boxes_on_canny(rgb, **settings):
    grey = cv2.GaussianBlur(cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY), (0, 0), 1.4)
    magnitude, angle = cv2.cartToPolar(*(cv2.Sobel(grey, cv2.CV_32F, dx, 1 - dx) for dx in (1, 0)))
    return edge_boxes((cv2.Canny(grey, 30, 90) > 0) * magnitude / magnitude.max(), angle % np.pi, **settings)


def edge_boxes_as_in_ingestion(rgb):
    small = shrink(rgb, SETTINGS["edges.side"])
    return edge_boxes_on_canny(
        small, count=SETTINGS["proposals.limit"], least_area=LEAST_BOX * small[..., 0].size
    )


def opencv_pipeline(path):
    """Boxes, regions and keypoints, at our sizes and in our numbers. It describes no region or shape."""
    rgb = shrink(read_rgb(path), WORKING_SIDE)
    edge_boxes_as_in_ingestion(rgb)
    cells = shrink(rgb, max(rgb.shape) // cell_side(*rgb.shape[:2]))
    cv2.ximgproc.segmentation.createGraphSegmentation(0.8, 300, 20).processImage(cells)
    cv2.SIFT_create(SETTINGS["objects.keypoint_limit"]).detectAndCompute(rgb, None)


def dinov2_pass():
    """The published network at 224 x 224, with fused attention and fixed positions, on ready pixels."""
    weights, inputs, graph = load_file(source_file(DINOV2_SMALL)), Dinov2.inputs(PIXELS), Graph()
    x = embed(graph, under(weights, "embeddings."), inputs["down"], inputs["across"])
    for number in range(BLOCKS):
        block = Block(graph, weights, {}, number)
        x = block.feed_forward(block.attend(x)[0])
    x = normalised(graph, x, Layer.named(weights, "layernorm"))
    run = _loaded(graph.to_bytes({"patches": inputs["patches"].shape}, x), Runner)
    return lambda _: run(patches=inputs["patches"])


def float_tower():
    """SigLIP 2's image tower as it was published, with nothing merged or left out."""
    graph = build_image_graph(tower_weights(source_file(SIGLIP2_BASE), "vision_model."), {})
    return _loaded(graph, lambda path: image.ImageTower(path, *map(built_file, image.FILES[1:])))


def siglip2_pass():
    tower = float_tower()
    return lambda _: tower(PIXELS)


def _loaded(graph, load):
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "float.onnx")).write_bytes(graph)
        return load(path)


#: By profile: what the peer is, and what makes the function that does its work for a photo's path.
PEERS = {
    "classic": (
        "OpenCV's EdgeBoxes on Canny edges, graph segmentation and SIFT, at our sizes and in our numbers; "
        "it describes no region or shape, and stores nothing",
        lambda: opencv_pipeline,
    ),
    "deep": ("one float pass of DINOv2-small in onnxruntime, on pixels that are ready", dinov2_pass),
    "full": (
        "one float pass of SigLIP 2's image tower in onnxruntime, on pixels that are ready",
        siglip2_pass,
    ),
}
