"""One self-contained page, for whoever must judge and name a model's clusters."""

from collections import Counter
from collections.abc import Mapping, Sequence
from html import escape
from itertools import groupby, pairwise
from pathlib import Path
from string import Template, ascii_uppercase

import numpy as np

from ..body import bones
from ..body.joints import LINKS
from ..common.arrays import Array, unit
from ..keyposes.model import KeyPoses
from ..keyposes.names import UNKNOWN

_MEMBERS, _STRIPS, _STRIP_FRAMES, _STRIP_STEP = 14, 6, 24, 3
_FRONT, _SIDE = (1, 2), (0, 2)


def report(
    model: KeyPoses,
    clips: Mapping[str, Array],
    labels: Sequence[Array],
    rows: Mapping[str, list[Array]],
) -> str:
    """`clips` are level joints by title, and `labels` the model's for each. It is the first row."""
    poses = [bones.pose_directions(joints) for joints in clips.values()]
    every_pose, every_label = np.concatenate(poses), np.concatenate(labels)
    moves = Counter(
        pair
        for each in labels
        for pair in pairwise(k for k, _ in groupby(each[each >= 0].tolist()))
    )
    counts = np.bincount(every_label[every_label >= 0], minlength=model.n_clusters)
    names, titles = model.cluster_names.names, [*clips]
    cards = [
        _card(k, names[k], every_pose[every_label == k], counts[k] / counts.sum(), moves)
        for k in np.argsort(-counts, kind="stable").tolist()
    ]
    livelier = np.argsort([-len(set(each.tolist())) for each in labels], kind="stable")
    stride = max(1, len(livelier) // (2 * _STRIPS))  # From the livelier half of the clips.
    strips = [
        _strip(titles[index], poses[index], {name: row[index] for name, row in rows.items()})
        for index in livelier[::stride][:_STRIPS]
    ]
    page = Template(Path(__file__).with_name("report.html").read_text(encoding="utf-8"))
    parts = {"cards": "\n".join(cards), "strips": "\n".join(strips), "step": _STRIP_STEP}
    return page.substitute(
        parts, hash=model.clusters_hash, clusters=model.n_clusters, frames=counts.sum()
    )


def _card(cluster: int, name: str, members: Array, share: float, moves: Counter) -> str:
    title = f"{_chip(cluster)} {'' if name == UNKNOWN else escape(name)} <small>{share:.1%}</small>"
    if not len(members):
        return f'<article id="c{cluster}"><h3>{title}</h3><p>No frame is in it.</p></article>'
    mean = unit(members.mean(axis=0))
    some = members[np.linspace(0, len(members) - 1, min(len(members), _MEMBERS)).astype(int)]
    views = "".join(
        _picture(
            "".join(_figure(pose, view, "member") for pose in some) + _figure(mean, view, "mean")
        )
        for view in (_FRONT, _SIDE)
    )
    onward = Counter(
        {after: count for (before, after), count in moves.items() if before == cluster}
    )
    links = [f"{_chip(k)} {count / onward.total():.0%}" for k, count in onward.most_common(3)]
    then = "Then " + " ".join(f"<span>{link}</span>" for link in links) if links else "Never left."
    return f'<article id="c{cluster}"><h3>{title}</h3><div>{views}</div><p>{then}</p></article>'


def _strip(title: str, poses: Array, rows: Mapping[str, Array]) -> str:
    span = _STRIP_FRAMES * _STRIP_STEP
    start = max(0, (len(poses) - span) // 2)
    frames = range(start, min(start + span, len(poses)), _STRIP_STEP)
    cells = {"": [_picture(_figure(poses[frame], _FRONT, "mean")) for frame in frames]}
    cells |= {
        name: [(_other_chip if index else _chip)(int(labels[f])) for f in frames]
        for index, (name, labels) in enumerate(rows.items())
    }
    lines = "".join(
        f"<tr><th>{name}</th>{''.join(f'<td>{cell}</td>' for cell in row)}</tr>"
        for name, row in cells.items()
    )
    table = f'<div class="strip"><table>{lines}</table></div>'
    return f"<h3>{escape(title)}, from frame {start}</h3>{table}"


def _chip(cluster: int) -> str:
    if cluster < 0:
        return "-"
    return f'<a class="chip" style="--hue:{cluster * 137 % 360}" href="#c{cluster}">{cluster}</a>'


def _other_chip(cluster: int) -> str:
    """Of the model that is fitted for comparison: letters, and no colour."""
    first, second = divmod(cluster, len(ascii_uppercase))
    letters = ascii_uppercase[first - 1 : first] + ascii_uppercase[second]
    return "-" if cluster < 0 else f'<span class="other">{letters}</span>'


def _picture(paths: str) -> str:
    return f'<svg viewBox="-80 -108 160 200" role="img" aria-label="A pose">{paths}</svg>'


def _figure(pose: Array, view: tuple[int, int], style: str) -> str:
    if np.isnan(pose).any():
        return ""
    points = np.rint(100 * bones.posed(pose)[:, view] * (1, -1)).astype(int)
    strokes = "".join(f"M{a} {b}L{c} {d}" for (a, b), (c, d) in points[LINKS].tolist())
    head = (
        '<circle class="mean" cx="{}" cy="{}" r="7"/>'.format(*points[0]) if style == "mean" else ""
    )
    return f'<path class="{style}" d="{strokes}"/>{head}'
