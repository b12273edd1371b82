"""A user's names for clusters, and the YAML file that they are written in."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..arrays import Array, unit
from ..body.bones import N_BONES
from ..storage import FileError, PathLike, checked
from .names import UNKNOWN, check_name
from .parts import LIMBS, SPINE

_JUDGED_BONES = [SPINE, *LIMBS.ravel()]
_REACH_MARGIN = 0.25  # Radians, for people whom the clusters were not fitted to.
_MAX_FILE_BYTES = 1 << 16


@dataclass(frozen=True, eq=False)
class ClusterNames:
    """A named cluster lends its name to poses within `reaches` of its `means` (K, 12, 3)."""

    means: Array
    reaches: Array
    names: tuple[str, ...]

    @classmethod
    def unnamed(cls, poses: Array, clusters: Array, count: int) -> "ClusterNames":
        means, reaches = np.zeros((count, N_BONES, 3)), np.zeros(count)
        for cluster in np.unique(clusters):
            members = poses[clusters == cluster]
            means[cluster] = np.nan_to_num(unit(members.sum(axis=0)))
            reaches[cluster] = np.percentile(_farthest_bone(members, means[cluster]), 95)
        return cls(means, reaches + _REACH_MARGIN, (UNKNOWN,) * count)

    def renamed(self, clusters_by_name: Mapping[str, list[int]]) -> "ClusterNames":
        names = [UNKNOWN] * len(self.names)
        for name, clusters in clusters_by_name.items():
            check_name(name)
            for cluster in clusters:
                if not 0 <= cluster < len(names):
                    raise ValueError(
                        f"{name} names cluster {cluster}; there are 0 to {len(names) - 1}"
                    )
                if names[cluster] not in (UNKNOWN, name):
                    raise ValueError(f"cluster {cluster} is named both {names[cluster]} and {name}")
                names[cluster] = name
        return replace(self, names=tuple(names))

    def read(self, cluster: int, own_pose: Array) -> str:
        if cluster < 0 or self.names[cluster] == UNKNOWN:
            return UNKNOWN
        near = _farthest_bone(own_pose, self.means[cluster]) < self.reaches[cluster]
        return self.names[cluster] if near else UNKNOWN

    def to_arrays(self) -> dict[str, Array]:
        return {"means": self.means, "reaches": self.reaches, "names": np.array(self.names, str)}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int) -> "ClusterNames":
        names = tuple(arrays["names"].astype(str).reshape(count).tolist())
        means = checked(arrays, "means", (count, N_BONES, 3))
        return cls(means, checked(arrays, "reaches", (count,)), names)


def read_names_file(path: PathLike, clusters_hash: str) -> dict[str, list[int]]:
    """The clusters of each name, from a file that was written for these clusters."""
    from ruamel.yaml import YAML, YAMLError

    try:
        if Path(path).stat().st_size > _MAX_FILE_BYTES:
            raise ValueError("it is larger than 64 KiB")
        # The base loader keeps every value as text, so a hash or `no` is not taken for more.
        content = YAML(typ="base").load(Path(path).read_bytes())
        if not (isinstance(content, dict) and set(content) == {"model", "names"}):
            raise ValueError("it must have the keys `model` and `names`, and no others")
        if str(content["model"]).partition("-")[0].lower() != clusters_hash:
            raise ValueError(f"it is for the model {content['model']}, and this is {clusters_hash}")
        if not isinstance(names := content["names"] or {}, dict):
            raise ValueError("`names` must map each name to its clusters, as in `wave: [3, 7]`")
        return {name: _numbers(name, clusters) for name, clusters in names.items()}
    except (OSError, ValueError, YAMLError, RecursionError) as error:
        raise FileError(f"cannot use the names file {path}: {error}") from error


def _numbers(name: str, clusters: object) -> list[int]:
    listed: list = clusters if isinstance(clusters, list) else [clusters]
    if not all(isinstance(each, str) and each.removeprefix("-").isdecimal() for each in listed):
        raise ValueError(f"{name} needs cluster numbers, as in `{name}: [3, 7]`")
    return [int(each) for each in listed]


def _farthest_bone(poses: Array, mean: Array) -> Array:
    return np.arccos((poses * mean).sum(axis=-1)[..., _JUDGED_BONES].min(axis=-1).clip(-1, 1))
