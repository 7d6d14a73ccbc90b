"""Crawled objects, each with the paper's histogram of angles and keypoints."""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.analysis.family import Space
from edgewise.analysis.feature import Analysis, feature
from edgewise.analysis.features.keypoints import keypoints, picture_size, vocabulary
from edgewise.vision.arrays import Array
from edgewise.vision.keypoints.words import COARSE_WORDS, coarse_words
from edgewise.vision.shapes import crawler
from edgewise.vision.shapes.crawler import ANGLES, CrawledObjects

_OUTLINE_COLOURS = (255, 80, 60), (60, 220, 90), (70, 160, 255), (255, 210, 40)


class ObjectSummaries(NamedTuple):
    """A row for each crawled object, in 255ths."""

    boxes: Array
    histograms: Array


@feature("crawled_objects")
def crawled_objects(analysis: Analysis) -> CrawledObjects:
    return crawler.crawl_objects(analysis.rgb)


@feature("object_histograms")
def object_histograms(analysis: Analysis) -> Array:
    places, descriptors = analysis[keypoints]
    words = coarse_words(descriptors, vocabulary(analysis.recipe))
    return crawler.object_histograms(
        analysis[crawled_objects], places[:, :2] / analysis[picture_size], words, COARSE_WORDS
    )


@feature("object_summaries")
def object_summaries(analysis: Analysis) -> ObjectSummaries:
    fractions = analysis[crawled_objects].boxes(), analysis[object_histograms]
    return ObjectSummaries(*(np.rint(255 * rows).astype(np.uint8) for rows in fractions))


def draw_objects(analysis: Analysis) -> Array:
    """Linked edges in white over a dimmed picture, and each object with its outline and its keypoints."""
    size = analysis[picture_size].tolist()
    picture = analysis.rgb // 3
    edges = crawler.link_edges(crawler.canny_edges(analysis.rgb)).astype(np.uint8) * 140
    picture += cv2.resize(edges, size)[..., None]
    objects = analysis[crawled_objects]
    for number, colour in enumerate(_OUTLINE_COLOURS[: len(objects.angles)]):
        inside = cv2.blur(cv2.resize(objects.mask(number) * 255, size), (5, 5)) > 127
        picture[inside] = analysis.rgb[inside]
        cv2.drawContours(picture, crawler.outlines_of(inside.view(np.uint8)), -1, colour, 2, cv2.LINE_AA)
        for x, y, scale, _ in analysis[keypoints].places.tolist():
            if inside[int(y), int(x)]:
                cv2.circle(picture, (int(x), int(y)), round(scale), colour, 1, cv2.LINE_AA)
    return picture


OBJECTS = Space(object_histograms, "multi", ANGLES + COARSE_WORDS, is_seldom_searched=True)
