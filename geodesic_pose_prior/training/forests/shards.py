"""A forest's examples on disk, in shards, and the trees that are grown from them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np

from ...common.arrays import Array
from ...common.storage import Format
from ...depth.view import OUTSIDE
from ...detection.forests.forest import Forest, descend
from .examples import Example
from .growing import Growth, fit_leaves, grow

_SHARD, _TREE = Format("training shard", version=1), Format("training tree", version=1)


@dataclass(frozen=True)
class ForestPlan:
    """`pixels_each` of an image's pixels grow a tree. `radius` is a vote's tolerance, in metres."""

    name: str
    shape: tuple[int, int]
    joints: int
    shards: int
    images_each: int
    trees: int
    pixels_each: int
    growth: Growth
    radius: float

    def shard(self, folder: Path, index: int) -> Path:
        return folder / f"{self.name}_shard_{index}.npz"

    def tree(self, folder: Path, index: int) -> Path:
        return folder / f"{self.name}_tree_{index}.npz"

    def images(self, folder: Path) -> Array:
        """All shards' images, in one file that the processes share."""
        path = folder / f"{self.name}_images.raw"
        shape = (self.shards * self.images_each, *self.shape)
        path.touch()
        return np.memmap(path, np.int16, "r+", shape=shape)


def write_shard(plan: ForestPlan, folder: Path, index: int, examples: Iterator[Example]) -> None:
    images, kept, bodies = plan.images(folder), [], 0
    for number, example in enumerate(islice(examples, plan.images_each), index * plan.images_each):
        image = example.image[: plan.shape[0], : plan.shape[1]]
        images[number] = OUTSIDE
        images[number, : len(image), : image.shape[1]] = image
        example.pixels["image"] = number
        owners = np.where(example.owners < 0, -1, example.owners + bodies).astype(np.int32)
        kept.append(example._replace(image=np.empty(0), owners=owners))
        bodies += len(example.targets)
    images.flush()  # type: ignore[attr-defined]
    fields = dict(zip(Example._fields, map(np.concatenate, zip(*kept, strict=True)), strict=True))
    _SHARD.write(plan.shard(folder, index), fields)


def write_tree(plan: ForestPlan, folder: Path, index: int, rng: np.random.Generator) -> None:
    images, examples = np.asarray(plan.images(folder)), _all_shards(plan, folder)
    pixels = examples.pixels
    drawn = rng.random(len(pixels), np.float32) < plan.pixels_each * len(images) / len(pixels)
    seed, cap = int(rng.integers(1 << 31)), plan.growth.cap
    nodes = grow(images, pixels[drawn], examples.labels[drawn], plan.growth, seed)

    # All pixels fill the leaves, and most of them had no say in the splits.
    parts = np.array_split(pixels, len(pixels) // 2000 + 1)
    leaves = np.concatenate(
        [descend(images, own, nodes, 0, cap, np.arange(len(own))) for own in parts]
    )
    points = np.column_stack([pixels["x"], pixels["y"], pixels["depth"]]) * np.float32(0.001)
    shares, votes = fit_leaves(
        leaves, points, examples.owners, examples.targets, examples.away, plan.radius
    )
    _TREE.write(
        plan.tree(folder, index), Forest(nodes, np.zeros(1, int), cap, shares, votes).to_arrays()
    )


def read_forest(plan: ForestPlan, folder: Path) -> Forest:
    trees = []
    for index in range(plan.trees):
        with _TREE.reading(plan.tree(folder, index)) as arrays:
            trees.append(Forest.from_arrays(arrays, plan.joints))
    return Forest.joined(trees)


def _all_shards(plan: ForestPlan, folder: Path) -> Example:
    shards, bodies = [], 0
    for index in range(plan.shards):
        with _SHARD.reading(plan.shard(folder, index)) as arrays:
            arrays["owners"][arrays["owners"] >= 0] += bodies
            bodies += len(arrays["targets"])
            shards.append(Example(**arrays))
    return Example(*map(np.concatenate, zip(*shards, strict=True)))
