"""The names that a user gives to clusters, and the file that holds them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from ..body.bones import N_BONES
from ..common.arrays import Array, unit
from ..common.storage import FileError, PathLike, checked
from .clusters import JUDGED_BONES, in_own_frame, uprightness
from .names import UNKNOWN, check_name

_RADIUS_MARGIN_RAD = 0.25  # For people whom the clusters were not fitted to.
_UPRIGHT_MARGIN = 0.3
_MAX_FILE_BYTES = 1 << 16


@dataclass(frozen=True, eq=False)
class ClusterNames:
    """A named cluster lends its name to poses within `radii` of its `means` (K, 12, 3).

    They must also be about as upright as its members were, which is within `tilts` (K, 2).
    """

    means: Array
    radii: Array
    tilts: Array
    names: tuple[str, ...]

    @classmethod
    def unnamed(cls, poses: Array, clusters: Array, count: int) -> "ClusterNames":
        means, radii = np.zeros((count, N_BONES, 3)), np.zeros(count)
        tilts = np.zeros((count, 2))
        own, cosines = in_own_frame(poses), uprightness(poses)
        for cluster in np.unique(clusters):
            members = own[clusters == cluster]
            tilts[cluster] = np.percentile(cosines[clusters == cluster], (10, 90))
            means[cluster] = np.nan_to_num(unit(members.sum(axis=0)))
            radii[cluster] = np.percentile(_farthest_bone(members, means[cluster]), 95)
        return cls(means, radii + _RADIUS_MARGIN_RAD, tilts, (UNKNOWN,) * count)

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

    def read(self, cluster: int, pose: Array) -> tuple[str, float]:
        if cluster < 0 or self.names[cluster] == UNKNOWN:
            return UNKNOWN, 0.0
        share = (
            _farthest_bone(in_own_frame(pose[None])[0], self.means[cluster]) / self.radii[cluster]
        )
        least, most = self.tilts[cluster]
        if share < 1 and least - _UPRIGHT_MARGIN < uprightness(pose) < most + _UPRIGHT_MARGIN:
            return self.names[cluster], float(1 - share**2 / 2)
        return UNKNOWN, 0.0

    def to_arrays(self) -> dict[str, Array]:
        return {
            "means": self.means,
            "reaches": self.radii,
            "tilts": self.tilts,
            "names": np.array(self.names, str),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int) -> "ClusterNames":
        names = tuple(arrays["names"].astype(str).reshape(count).tolist())
        means = checked(arrays, "means", (count, N_BONES, 3))
        radii, tilts = checked(arrays, "reaches", (count,)), checked(arrays, "tilts", (count, 2))
        return cls(means, radii, tilts, names)


def read_names_file(path: PathLike, clusters_hash: str) -> dict[str, list[int]]:
    """The clusters of each name, from a file that was written for these clusters."""
    from ruamel.yaml import YAML, AliasEvent, YAMLError

    try:
        if Path(path).stat().st_size > _MAX_FILE_BYTES:
            raise ValueError("it is larger than 64 KiB")
        # The base loader keeps every value as text, so a hash or `no` is not taken for more.
        text = Path(path).read_bytes()
        if any(isinstance(event, AliasEvent) for event in YAML(typ="base").parse(text)):
            raise ValueError("it has aliases, such as *name; write the numbers out")
        content = YAML(typ="base").load(text)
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
    return np.arccos((poses * mean).sum(axis=-1)[..., JUDGED_BONES].min(axis=-1).clip(-1, 1))
