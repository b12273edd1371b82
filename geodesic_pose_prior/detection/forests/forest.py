"""A per-pixel random forest, whose leaves vote for where joints are.

A node compares the depths at two probes, whose offsets are divided by the pixel's own depth, or
else asks where the pixel lies. Lengths here are millimetres.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...common.arrays import Array
from ...common.jit import kernel
from ...depth.view import View, point_at
from ..voting import WEIGHT

# `axis` is 0 for probes, or else 1 to 3. A node's children are `child` and the one after it, and a
# negative `child` is the complement of a leaf's number.
_SHORTS = "first_down", "first_right", "second_down", "second_right", "axis", "threshold"
NODE_RECORD = np.dtype([*((name, "i2") for name in _SHORTS), ("child", "i4")])
_PIXEL_RECORD = np.dtype(
    [("image", "i4"), *((name, "f4") for name in ("row", "column", "scale"))]
    + [(name, "i2") for name in ("depth", "x", "y", "z")]
)
VOTE_UNIT_M = 0.01
FULL_SHARE = 127  # One, in a byte.
BODY, AWAY = range(2)
_HOPELESS_SHARE = 0.06  # A pixel whose mean share of body falls below this is asked no more.


class Answers(NamedTuple):
    """For the pixels that may be on a body: their `leaves` (n, trees), and mean `shares` (n, 2)."""

    pixels: Array
    points: Array
    leaves: Array
    shares: Array


@dataclass(frozen=True, eq=False)
class Forest:
    """Depth differences are cut off at `cap`, so that whatever is farther counts as background.

    Attributes:
        shares: (leaves, 2), of pixels that are on a body, and of those that face away.
        votes: (leaves, joints, 4), an offset and the share of pixels for which it is right.
    """

    nodes: Array
    roots: Array
    cap: int
    shares: Array
    votes: Array

    def ask(
        self, view: View, pixels: Array, distance: float = 0.0, trees: int | None = None
    ) -> Answers:
        """`pixels` are rows and columns. Their places count from `distance` along the axis."""
        records, points = described(view, pixels, distance)
        leaves, shares = _answers(
            view.depth[None], records, self.nodes, self.roots[:trees], self.cap, self.shares
        )
        kept = np.flatnonzero(leaves[:, -1] >= 0)
        return Answers(*(own.take(kept, axis=0) for own in (pixels, points, leaves, shares)))

    @classmethod
    def joined(cls, forests: list["Forest"]) -> "Forest":
        nodes, roots, first_node, first_leaf = [], [], 0, 0
        for forest in forests:
            own = forest.nodes.copy()
            own["child"] += np.where(own["child"] < 0, -first_leaf, first_node).astype(np.int32)
            nodes.append(own)
            roots.append(forest.roots + first_node)
            first_node, first_leaf = first_node + len(own), first_leaf + len(forest.votes)
        shares, votes = (
            np.concatenate([getattr(f, name) for f in forests]) for name in ("shares", "votes")
        )
        return cls(np.concatenate(nodes), np.concatenate(roots), forests[0].cap, shares, votes)

    def to_arrays(self) -> dict[str, Array]:
        # Like numbers side by side compress better.
        fields = {name: self.nodes[name] for name in NODE_RECORD.names or ()}
        leaves = {"shares": self.shares, "votes": self.votes.T.copy()}
        return {**fields, "roots": self.roots, "cap": np.array(self.cap), **leaves}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], n_joints: int) -> "Forest":
        nodes = np.empty(len(arrays["child"]), NODE_RECORD)
        for name in NODE_RECORD.names or ():
            nodes[name] = arrays[name]
        votes = np.ascontiguousarray(arrays["votes"].T, np.int8)
        shares = np.ascontiguousarray(arrays["shares"], np.int8)
        roots = arrays["roots"].astype(np.int64)
        # Kernels check no bounds, and a child that came before its parent could loop for ever.
        children = nodes["child"]
        onward = (children > np.arange(len(nodes))) & (children < len(nodes) - 1)
        has_links = np.where(children < 0, ~children < len(votes), onward).all()
        has_roots = roots.ndim == 1 and 0 <= roots.min() <= roots.max() < len(nodes)
        has_leaves = votes.shape[1:] == (n_joints, 4) and shares.shape == (len(votes), 2)
        if not (has_links and has_roots and has_leaves):
            raise ValueError("its forest is impossible")
        return cls(nodes, roots, int(arrays["cap"]), shares, votes)


@kernel
def described(view: View, pixels: Array, distance: float) -> tuple[Array, Array]:
    """Pixels as records, and as points (n, 3) in metres."""
    records, points = np.empty(len(pixels), _PIXEL_RECORD), np.empty((len(pixels), 3), np.float32)
    for index in range(len(pixels)):
        row, column, record = pixels[index, 0], pixels[index, 1], records[index]
        depth = view.depth[row, column]
        x, y, z = point_at(view, row, column, depth)
        record.image, record.row, record.column = 0, row + 0.5, column + 0.5
        record.scale, record.depth = view.focal / depth, depth
        record.x, record.y, record.z = 1000 * x, 1000 * y, 1000 * (z - distance)
        points[index, 0], points[index, 1], points[index, 2] = x, y, z
    return records, points


@kernel
def spot(images: Array, row: Any, column: Any) -> np.int32:
    """The place in a flattened image that is nearest to a probe. All stays in 32 bits, for SIMD."""
    zero: Any = np.float32(0)
    height: Any = np.float32(images.shape[1])
    width: Any = np.float32(images.shape[2])
    whole_row = np.float32(np.int32(min(max(row, zero), height - np.float32(1))))
    return np.int32(whole_row * width) + np.int32(min(max(column, zero), width - np.float32(1)))


@kernel
def contrast(first: int, second: int, cap: int) -> int:
    """Of two probes' depths behind the pixel's."""
    return min(max(first, -cap), cap) - min(max(second, -cap), cap)


@kernel
def coordinate(pixel: Any, axis: int) -> int:
    return pixel.x if axis == 1 else pixel.y if axis == 2 else pixel.z


@kernel
def responses(
    images: Array, pixels: Array, which: Array, nodes: Array, at: Array, cap: int
) -> Array:
    """f(x) = d(x + u / d(x)) - d(x + v / d(x)), of each pixel in `which` to its node in `at`.

    Short loops let most of it be vectorised.
    """
    count, flat = len(which), images.reshape(len(images), -1)
    probes, numbers = np.empty((4, count), np.float32), np.empty((2, count), np.int32)
    for i in range(count):
        pixel, node = pixels[which[i]], nodes[at[i]]
        probes[0, i] = pixel.row + np.float32(node.first_down) * pixel.scale
        probes[1, i] = pixel.column + np.float32(node.first_right) * pixel.scale
        probes[2, i] = pixel.row + np.float32(node.second_down) * pixel.scale
        probes[3, i] = pixel.column + np.float32(node.second_right) * pixel.scale
    for probe in range(2):
        for i in range(count):
            numbers[probe, i] = spot(images, probes[2 * probe, i], probes[2 * probe + 1, i])
    for i in range(count):
        pixel = pixels[which[i]]
        for probe in range(2):
            numbers[probe, i] = (
                flat[np.uint32(pixel.image), np.uint32(numbers[probe, i])] - pixel.depth
            )
    result = np.empty(count, np.int32)
    for i in range(count):
        result[i] = contrast(numbers[0, i], numbers[1, i], cap)
    for i in range(count):
        if nodes[at[i]].axis:
            result[i] = coordinate(pixels[which[i]], nodes[at[i]].axis)
    return result


@kernel
def descend(images: Array, pixels: Array, nodes: Array, root: int, cap: int, asked: Array) -> Array:
    """The leaf of each pixel in `asked`, and -1 for the others.

    All take one step at a time, so that the processor can wait for many nodes at once.
    """
    leaves = np.full(len(pixels), -1, np.int32)
    at, active, count = np.full(len(asked), root, np.uint32), asked.astype(np.uint32), len(asked)
    while count:
        going = 0
        for i in range(count):
            child = nodes[at[i]].child
            leaves[active[i]], at[going], active[going] = ~child, at[i], active[i]
            going += child >= 0
        count = going
        answers = responses(images, pixels, active[:count], nodes, at[:count], cap)
        for i in range(count):
            at[i] = nodes[at[i]].child + (answers[i] > nodes[at[i]].threshold)
    return leaves


@kernel
def _answers(
    images: Array, pixels: Array, nodes: Array, roots: Array, cap: int, shares: Array
) -> tuple[Array, Array]:
    """Each pixel's leaf in each tree, and its shares as a mean over the trees."""
    leaves = np.full((len(pixels), len(roots)), -1, np.int32)
    sums = np.zeros((len(pixels), 2), np.float32)
    asked = np.arange(len(pixels))
    for tree in range(len(roots)):
        own, going = descend(images, pixels, nodes, roots[tree], cap, asked), 0
        # One tree alone is trusted only where it is sure.
        least = FULL_SHARE * _HOPELESS_SHARE * (tree + 0.1)
        for pixel in asked:
            sums[pixel, BODY] += shares[own[pixel], BODY]
            sums[pixel, AWAY] += shares[own[pixel], AWAY]
            if sums[pixel, BODY] > least:
                leaves[pixel, tree], asked[going] = own[pixel], pixel
                going += 1
        asked = asked[:going]
    return leaves, sums / np.float32(FULL_SHARE * len(roots))


class Votes(NamedTuple):
    """`rows` (joints, 4, n) are x, y, z and weight. Each joint uses its first `counts`."""

    rows: Array
    counts: Array


@kernel
def gathered(answers: Answers, votes: Array, reach: float, least: float, thinned: bool) -> Votes:
    """Each pixel plus its leaf's offset, weighted by its share of body and the leaf's, squared.

    Only pixels within `reach` of their vote count, whose share of body is at least `least`.
    `thinned` asks each pixel for one tree alone.
    """
    (count, trees), joints = answers.leaves.shape, votes.shape[1]
    each = 1 if thinned else trees
    result, sizes = np.empty((joints, 4, count * each + 1), np.float32), np.zeros(joints, np.int64)
    voters = np.empty((4, count * each), np.float32)
    leaves = np.empty(count * each, np.uint32)
    size = 0
    for pixel in range(count):
        if answers.shares[pixel, BODY] < least:
            continue
        for tree in range(each):
            for axis in range(3):
                voters[axis, size] = answers.points[pixel, axis]
            voters[WEIGHT, size] = answers.shares[pixel, BODY] / (each * FULL_SHARE * FULL_SHARE)
            leaves[size] = answers.leaves[pixel, pixel % trees if thinned else tree]
            size += 1
    limit, counted = int((reach / VOTE_UNIT_M) ** 2), np.empty(size + 1, np.uint32)
    for joint in range(joints):
        found = 0
        for i in range(size):
            a = votes[leaves[i], joint, 0]
            b = votes[leaves[i], joint, 1]
            c = votes[leaves[i], joint, 2]
            counted[np.uint32(found)] = i  # Overwritten unless it counts, which spares a branch.
            found += (votes[leaves[i], joint, WEIGHT] > 0) & (a * a + b * b + c * c <= limit)
        for at in range(found):
            i = counted[at]
            for axis in range(3):
                offset = np.float32(VOTE_UNIT_M) * votes[leaves[i], joint, axis]
                result[joint, axis, at] = voters[axis, i] + offset
            share = np.float32(votes[leaves[i], joint, WEIGHT])
            result[joint, WEIGHT, at] = voters[WEIGHT, i] * share**2
        sizes[joint] = found
    return Votes(result, sizes)
