"""Who is who after gaps and scrambled driver ids, on real people whom no model has seen."""

from collections import Counter, defaultdict

import numpy as np
import typer

from geodesic_pose_prior import PosePrior, Skeleton, Tracker
from geodesic_pose_prior.body.joints import TORSO

from .data import Data, clips
from .tables import print_table

GAPS_S = (0.3, 0.6, 1.0, 2.0, 3.0)
BEFORE_S, AFTER_S, HEAD_START_S = 0.5, 0.5, 0.15
SINGLES = ("msr_daily", "cad60", "nw_ucla", "msrc12")
TRIALS = 300
PRIOR = PosePrior.load()


def outcome(frames, scramble, rng):
    """Each frame is a stamp and joints by true person. Person 0 comes first, as the operator.

    A body gets a new driver id each time it reappears, or with `scramble` in every frame.
    """
    tracker, ids, owners, counts = Tracker(prior=PRIOR), {}, {}, Counter(trials=1)
    for stamp, bodies in frames:
        ids = {who: ids.get(who) if not scramble else None for who in bodies}
        ids = {who: id or int(rng.integers(1, 1 << 30)) for who, id in ids.items()}
        skeletons = [Skeleton(ids[who], bodies[who]) for who in rng.permutation(list(bodies))]
        counts["restored"] = 0
        for person in tracker.update(stamp, skeletons):
            if "measured" in person.status:
                who = min(bodies, key=lambda n: np.nanmean((bodies[n] - person.joints) ** 2))
                counts["switches"] += owners.get(person.id, who) != who
                counts["thefts"] |= person.is_operator and who != 0
                counts["restored"] |= person.is_operator and who == 0
                owners[person.id] = who
    return counts


def with_gap(pair, gap, hidden, rng):
    """A stretch of one or two people's clips, from which the `hidden` are cut for `gap` seconds."""
    time = pair[0].time
    if (spare := time[-1] - time[0] - BEFORE_S - gap - AFTER_S) < 0:
        return None
    cut = time[0] + BEFORE_S + rng.uniform(0, spare)
    rows = np.flatnonzero((time > cut - 4) & (time <= cut + gap + 1.5))
    if any(np.isnan(clip.joints[rows, TORSO]).any() for clip in pair):
        return None

    def is_seen(who, stamp):
        is_late = who > 0 and stamp < time[rows[0]] + HEAD_START_S
        return not (is_late or (who in hidden and cut < stamp <= cut + gap))

    return [
        (time[row], {n: c.joints[row] for n, c in enumerate(pair) if is_seen(n, time[row])})
        for row in rows
    ]


def replaced(first, second, gap, distance, rng):
    """The second person appears `distance` from where the first vanished."""
    parts = []
    for clip in (first, second):
        start = rng.uniform(clip.time[0], max(clip.time[-1] - 3, clip.time[0]))
        rows = (clip.time >= start) & (clip.time < start + 3)
        parts.append((clip.time[rows] - start, clip.joints[rows]))
    (early, before), (late, after) = parts
    if min(len(early), len(late)) < 10 or np.isnan(np.vstack([before, after])[:, TORSO]).any():
        return None
    angle = rng.uniform(0, 2 * np.pi)
    shift = (
        before[-1, TORSO] - after[0, TORSO] + distance * np.array([np.cos(angle), 0, np.sin(angle)])
    )
    step = np.median(np.diff(early))
    return [
        *((stamp, {0: joints}) for stamp, joints in zip(early, before, strict=True)),
        *((early[-1] + wait, {}) for wait in np.arange(step, gap, step)),
        *(
            (early[-1] + gap + step + stamp - late[0], {1: joints + shift})
            for stamp, joints in zip(late, after, strict=True)
        ),
    ]


def pairs_of(data, name):
    takes = defaultdict(list)
    for stem, clip in clips(data / "everyday", name).items():
        takes[stem.rpartition("_body")[0]].append(clip)
    return [pair[::order] for pair in takes.values() for order in (1, -1)]


def cases(data, rng):
    """Each has a title, whether the operator returns, and trials of frames and `scramble`."""
    for name, repeats in (("sbu", 1), ("conversations", 5)):
        pairs = pairs_of(data, name) * repeats
        for title, hidden in (("the operator", {0}), ("both", {0, 1})):
            trials = (with_gap(pair, gap, hidden, rng) for pair in pairs for gap in GAPS_S)
            yield f"`{name}`, {title} hidden", True, trials
    sets = [list(clips(data / "everyday", name).values()) for name in SINGLES]

    def two():
        while True:
            own = sets[rng.integers(len(sets))]
            first, second = (own[n] for n in rng.integers(len(own), size=2))
            if first.subject != second.subject:
                return first, second

    gaps = GAPS_S * (TRIALS // len(GAPS_S))
    yield "One person, hidden", True, (with_gap(two()[:1], gap, {0}, rng) for gap in 2 * gaps)
    for title, nearest, farthest in (("0.4 to 1.2 m away", 0.4, 1.2), ("on the very spot", 0, 0)):
        trials = (replaced(*two(), gap, rng.uniform(nearest, farthest), rng) for gap in gaps)
        yield f"A stranger appears {title}", False, trials


def main(data: Data, seed: int = 0):
    rng, rows = np.random.default_rng(seed), []
    for title, returns, trials in cases(data, rng):
        results = (outcome(own, n % 2, rng) for n, own in enumerate(filter(None, trials)))
        total = sum(results, Counter())
        restored = 100 * total["restored"] / total["trials"] if returns else ""
        rows.append([title, total["trials"], total["switches"], total["thefts"], restored])
    print_table(["Case", "Trials", "Id switches", "Thefts", "Restored, %"], rows, digits=0)


if __name__ == "__main__":
    typer.run(main)
