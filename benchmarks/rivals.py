"""The retrieval quality of two strong peers: python -m benchmarks.rivals [sift | siglip] [SET...]"""

import sys
from functools import cache

import cv2
import numpy as np

from benchmarks.common import DATA, print_table, read_rgb, use_one_core
from benchmarks.peers import float_tower
from edgewise.retrieval.evaluation import evaluate
from edgewise.retrieval.labels import read_labels

#: Lowe's ratio, and how many of the pictures with most votes are verified.
RATIO, VERIFIED = 0.8, 50


def siglip(gallery):
    """The cosine of the float image tower's embeddings."""
    tower = float_tower()
    embedding = cache(lambda path: tower(read_rgb(path)).whole)
    stored = np.array(list(map(embedding, gallery)))
    return lambda path, limit: [gallery[place] for place in np.argsort(-stored @ embedding(path))[:limit]]


def sift(gallery):
    """All of OpenCV's SIFT keypoints vote through FLANN, and RANSAC orders the best by their inliers."""

    def keypoints(path):
        found, descriptors = cv2.SIFT_create().detectAndCompute(read_rgb(path), None)
        places = np.array([point.pt for point in found], np.float32).reshape(-1, 2)
        return places, np.sqrt(descriptors / descriptors.sum(axis=1, keepdims=True)) if found else np.zeros(
            (0, 128), "f4"
        )

    def inliers(query, other):
        pairs = cv2.BFMatcher().knnMatch(query[1], other[1], 2) if len(other[1]) > 1 else []
        good = {
            best.trainIdx: best.queryIdx for best, second in pairs if best.distance < RATIO * second.distance
        }
        if len(good) < 3:
            return 0
        return int(cv2.estimateAffine2D(query[0][list(good.values())], other[0][list(good)])[1].sum())

    stored = list(map(keypoints, gallery))
    owners = np.repeat(np.arange(len(stored)), [len(places) for places, _ in stored])
    everything = np.concatenate([descriptors for _, descriptors in stored])
    trees = cv2.flann_Index(everything, {"algorithm": 1, "trees": 4})

    def search(path, limit):
        if not len((query := keypoints(path))[0]):
            return []
        nearest, distances = trees.knnSearch(query[1], 8, params={"checks": 256})
        votes = np.bincount(owners[nearest].ravel(), (distances[:, -1:] - distances).ravel(), len(stored))
        order = np.argsort(-votes)
        verified = sorted(order[:VERIFIED], key=lambda place: -max(3, inliers(query, stored[place])))
        return [gallery[place] for place in (*verified, *order[VERIFIED:limit])]

    return search


PEERS = {sift: ["voc"], siglip: ["sketchy", "caltech", "chairs", "shoes", "corel1k", "ukbench"]}

if __name__ == "__main__":
    use_one_core()
    for peer, sets in PEERS.items():
        for name in sys.argv[2:] or sets if sys.argv[1:2] in ([], [peer.__name__]) else ():
            pictures = read_labels(DATA / name / "labels.csv")
            figures = evaluate(pictures, peer([picture.path for picture in pictures if picture.in_gallery]))
            print_table(f"{peer.__name__} on {name}", list(figures), [figures.values()])
