"""Crawled objects, each with the paper's histogram of angles and keypoints."""

from typing import NamedTuple

import cv2
import numpy as np

from edgewise.pipeline.family import Space
from edgewise.pipeline.features.keypoints import keypoints, picture_size, vocabulary
from edgewise.pipeline.frame import Frame, feature
from edgewise.vision import crawler
from edgewise.vision.arrays import Array
from edgewise.vision.crawler import ANGLES, CrawledObjects
from edgewise.vision.words import COARSE_WORDS, coarse_words

_OUTLINE_COLOURS = (255, 80, 60), (60, 220, 90), (70, 160, 255), (255, 210, 40)


class ObjectSummaries(NamedTuple):
    """A row for each crawled object, in 255ths."""

    boxes: Array
    histograms: Array


@feature("crawled_objects")
def crawled_objects(frame: Frame) -> CrawledObjects:
    return crawler.crawl_objects(frame.rgb)


@feature("object_histograms")
def object_histograms(frame: Frame) -> Array:
    places, descriptors = frame[keypoints]
    words = coarse_words(descriptors, vocabulary(frame.recipe))
    return crawler.object_histograms(
        frame[crawled_objects], places[:, :2] / frame[picture_size], words, COARSE_WORDS
    )


@feature("object_summaries")
def object_summaries(frame: Frame) -> ObjectSummaries:
    fractions = frame[crawled_objects].boxes(), frame[object_histograms]
    return ObjectSummaries(*(np.rint(255 * rows).astype(np.uint8) for rows in fractions))


def draw_objects(frame: Frame) -> Array:
    """Linked edges in white over a dimmed picture, and each object with its outline and its keypoints."""
    size = frame[picture_size].tolist()
    picture = frame.rgb // 3
    edges = crawler.link_edges(crawler.canny_edges(frame.rgb)).astype(np.uint8) * 140
    picture += cv2.resize(edges, size)[..., None]
    objects = frame[crawled_objects]
    for number, colour in enumerate(_OUTLINE_COLOURS[: len(objects.angles)]):
        inside = cv2.blur(cv2.resize(objects.mask(number) * 255, size), (5, 5)) > 127
        picture[inside] = frame.rgb[inside]
        cv2.drawContours(picture, crawler.outlines_of(inside.view(np.uint8)), -1, colour, 2, cv2.LINE_AA)
        for x, y, scale, _ in frame[keypoints].places.tolist():
            if inside[int(y), int(x)]:
                cv2.circle(picture, (int(x), int(y)), round(scale), colour, 1, cv2.LINE_AA)
    return picture


OBJECTS = Space(object_histograms, "multi", ANGLES + COARSE_WORDS)
