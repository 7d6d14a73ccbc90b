"""EI-MST: segmentation by splitting a minimum spanning tree of the edge map.

Liu, Huang, Wang, Liu and Lang, "Efficient Segmentation for Region-based Image Retrieval Using Edge
Integrated Minimum Spanning Tree". The kernels number the tree's nodes in preorder, so that a subtree
is a range of numbers, and name each tree edge after the node below it.
"""

import math

import numpy as np

from edgewise.errors import InvalidInputError
from edgewise.vision.arrays import Array, checked_rgb
from edgewise.vision.compiled import kernel
from edgewise.vision.regions.cells import mean_colours, spans

CELLS = 8000
EXPONENT = 0.9
THRESHOLD = 0.2
MAX_REGIONS = 64

#: Edge strengths are whole numbers, this many to the range of a colour channel. Sums are then exact,
#: so that ties fall the same way on every machine.
STRENGTH_UNIT = 4096
#: An int64 holds a value above these bits, and an index or a count of cells in them.
_LOW_BITS = 24
_LOW_MASK = (1 << _LOW_BITS) - 1
_MOST_CELLS = 1_000_000


def segment_regions(
    rgb: Array,
    cells: int = CELLS,
    exponent: float = EXPONENT,
    threshold: float = THRESHOLD,
    max_regions: int = MAX_REGIONS,
) -> Array:
    """Split a picture into connected regions: int32 labels from 0, one for each pixel.

    Args:
        rgb: uint8, height x width x 3.
        cells: about how many cells the picture is divided into (F in the paper). More cells give finer
            borders, and take longer.
        exponent: how much a border's length discounts its strength (q). A larger one gives more small regions
            along strong edges, and a smaller one favours long borders, and so large regions.
        threshold: the least score at which a region is still split (t), with RGB in 0..1. A larger one gives
            fewer regions.
        max_regions: splitting also ends at this many regions.
    """
    labels = segment_cells(rgb, cells, exponent, threshold, max_regions)
    height, width = np.shape(rgb)[:2]
    return cells_to_pixels(labels, cell_side(height, width, cells), height, width)


def segment_cells(
    rgb: Array,
    cells: int = CELLS,
    exponent: float = EXPONENT,
    threshold: float = THRESHOLD,
    max_regions: int = MAX_REGIONS,
) -> Array:
    """Like `segment_regions`, with one label for each cell of `cell_side` pixels."""
    rgb = checked_rgb(rgb)
    if not (1 <= cells <= _MOST_CELLS and exponent > 0 and threshold > 0 and max_regions >= 1):
        raise InvalidInputError(
            f"regions need 1 to {_MOST_CELLS} cells, and an exponent, a threshold and a region limit "
            f"above 0, but got {cells}, {exponent}, {threshold} and {max_regions}"
        )
    height, width = rgb.shape[:2]
    side = cell_side(height, width, cells)
    strength = _edge_strength(mean_colours(rgb, spans(height, side), spans(width, side)))
    rows, columns = strength.shape

    linked = _spanning_tree(np.sort(_graph_edges(strength)), rows, columns)
    node, parent, end = _preorder(linked, columns)
    around, forks = _neighbourhoods(node.reshape(rows, columns), parent)
    discount = np.maximum(np.arange(strength.size + 1), 1) ** -float(exponent) / STRENGTH_UNIT
    cut = _split(strength.ravel(), around, forks, end, discount, float(threshold), int(max_regions))
    return _label_subtrees(parent, cut).take(node).reshape(rows, columns)


def cell_side(height: int, width: int, cells: int = CELLS) -> int:
    """Adaptive scale selection (equation 1)."""
    return round(math.sqrt(height * width / cells) + 1)


def cells_to_pixels(values: Array, side: int, height: int, width: int) -> Array:
    return values.repeat(side, axis=1)[:, :width].repeat(side, axis=0)[:height]


@kernel
def _edge_strength(colour: Array) -> Array:
    """|v|: how much each cell's colour differs from those to its right and below it."""
    rows, columns, _ = colour.shape
    strength = np.empty((rows, columns), np.int64)
    for y in range(rows):
        below = min(y + 1, rows - 1)
        for x in range(columns):
            right = min(x + 1, columns - 1)
            squares = 0.0
            for c in range(3):
                own = colour[y, x, c]
                squares += (colour[y, right, c] - own) ** 2 + (colour[below, x, c] - own) ** 2
            strength[y, x] = int(math.sqrt(squares) * STRENGTH_UNIT / 255 + 0.5)
    return strength


def _graph_edges(strength: Array) -> Array:
    """Each graph edge as its weight (equation 2), then twice its first cell, plus 1 if it points down."""
    squares = strength**2 << _LOW_BITS
    named = squares + 2 * np.arange(strength.size).reshape(strength.shape)
    across, down = named[:, :-1] + squares[:, 1:], named[:-1] + squares[1:] + 1
    return np.concatenate([across.ravel(), down.ravel()])


@kernel
def _spanning_tree(sorted_edges: Array, rows: int, columns: int) -> Array:
    """Kruskal's algorithm. Gives each cell's links in the tree: right, down, left and up."""
    leader = np.arange(rows * columns)
    linked = np.zeros((rows * columns, 4), np.bool_)
    for edge in sorted_edges:
        first, down = (edge & _LOW_MASK) >> 1, edge & 1
        second = first + (columns if down else 1)
        a, b = _find(leader, first), _find(leader, second)
        leader[max(a, b)] = min(a, b)
        linked[first, down] = linked[second, down + 2] = a != b
    return linked


@kernel
def _find(leader: Array, cell: int) -> int:
    while leader[cell] != cell:
        leader[cell] = leader[leader[cell]]
        cell = leader[cell]
    return cell


@kernel
def _preorder(linked: Array, columns: int) -> tuple[Array, Array, Array]:
    """The node of each cell; then each node's parent, and the end of its subtree's range."""
    count = len(linked)
    node = np.full(count, -1, np.int32)
    parent = np.zeros(count, np.int32)
    stack = np.zeros((count, 2), np.int32)
    depth = 1
    for number in range(count):
        depth -= 1
        cell, parent[number] = stack[depth, 0], stack[depth, 1]
        node[cell] = number
        for direction, step in enumerate((1, columns, -1, -columns)):
            if linked[cell, direction] and node[cell + step] < 0:
                stack[depth, 0], stack[depth, 1] = cell + step, number
                depth += 1
    end = np.arange(1, count + 1, dtype=np.int32)
    for number in range(count - 1, 0, -1):
        end[parent[number]] = max(end[parent[number]], end[number])
    return node, parent, end


@kernel
def _neighbourhoods(node: Array, parent: Array) -> tuple[Array, Array]:
    """For each cell, the nodes of itself and its neighbours in rising order, and where their paths meet.

    Both are 5 x cells. The forks are the common ancestors of each node and the next, and then of all five.
    """
    rows, columns = node.shape
    around = np.empty((5, node.size), np.int32)
    forks = np.empty((5, node.size), np.int32)
    for y in range(rows):
        for x in range(columns):
            cell = y * columns + x
            for k, (dy, dx) in enumerate(((0, 0), (0, 1), (1, 0), (0, -1), (-1, 0))):
                new = node[min(max(y + dy, 0), rows - 1), min(max(x + dx, 0), columns - 1)]
                for j in range(k):
                    around[j, cell], new = min(around[j, cell], new), max(around[j, cell], new)
                around[k, cell] = new
            forks[4, cell] = node.size
            for k in range(4):
                fork = around[k + 1, cell]
                while fork > around[k, cell]:
                    fork = parent[fork]
                forks[k, cell] = fork
                forks[4, cell] = min(forks[4, cell], fork)
    return around, forks


@kernel
def _split(
    strength: Array, around: Array, forks: Array, end: Array, discount: Array, threshold: float, limit: int
) -> Array:
    """Cut the best tree edge again and again (section III-B), and tell which were cut.

    A cell is in I(e) when the subtree below e holds some of its neighbourhood, but not all. So the cell
    adds its share at those nodes and takes it away at their forks: over a subtree, the shares then add up
    to the strength and the size of I(e), and no set is ever built.
    """
    count = len(strength)
    share = (strength << _LOW_BITS) + 1
    balance = np.zeros(count, np.int64)
    for cell in range(count):
        _deposit(balance, around, forks, cell, share[cell])

    cut = np.zeros(count, np.bool_)
    for _ in range(limit - 1):
        edge, score = _best_edge(balance, end, discount)
        if score < threshold:
            break
        cut[edge] = True
        for cell in range(count):  # equation 5: the cells of I(edge) leave every set
            if forks[4, cell] < edge <= around[4, cell] and share[cell]:
                inside = False
                for k in range(5):
                    inside |= edge <= around[k, cell] < end[edge]
                if inside:
                    _deposit(balance, around, forks, cell, -share[cell])
                    share[cell] = 0
    return cut


@kernel
def _deposit(balance: Array, around: Array, forks: Array, cell: int, share: int) -> None:
    for k in range(5):
        balance[around[k, cell]] += share
        balance[forks[k, cell]] -= share


@kernel
def _best_edge(balance: Array, end: Array, discount: Array) -> tuple[int, float]:
    """The tree edge with the highest score (equation 4), and that score."""
    from_here = np.empty(len(balance) + 1, np.int64)
    from_here[-1] = running = 0
    best, best_score = 0, 0.0
    for edge in range(len(balance) - 1, 0, -1):
        running += balance[edge]
        from_here[edge] = running
        total = running - from_here[end[edge]]
        score = (total >> _LOW_BITS) * discount[total & _LOW_MASK]
        if score > best_score:
            best, best_score = edge, score
    return best, best_score


@kernel
def _label_subtrees(parent: Array, cut: Array) -> Array:
    labels = np.zeros(len(parent), np.int32)
    regions = 0
    for node in range(1, len(parent)):
        regions += cut[node]
        labels[node] = regions if cut[node] else labels[parent[node]]
    return labels
