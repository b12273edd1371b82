from pathlib import Path
from typing import Annotated

from typer import Option

from .options import Output, RandomSeed, Recordings, refuse_overwriting


def train_detector(
    recordings: Recordings,
    output: Output,
    effort: Annotated[float, Option(min=0.001, max=1.5, help="Scales the number of images.")] = 1.0,
    work: Annotated[
        Path | None, Option(help="Where to keep 7 GB until it ends. By default beside the output.")
    ] = None,
    seed: RandomSeed = 0,
) -> None:
    """Learn to find people in depth. If it is stopped, the same command takes it up again."""
    import hashlib
    import os
    import shutil

    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Each core has a process of its own.
    from tqdm import tqdm

    from ..recordings.clip import Clip, find_clips
    from ..training.detector import Run, train

    files = find_clips(recordings)
    refuse_overwriting(files, output)
    # The folder's name stands for the inputs, so that no other run's steps are taken up.
    digest = hashlib.sha256(f"{effort} {seed}".encode())
    for file in files:
        digest.update(file.read_bytes() if file.is_file() else b"")
    folder = (work or output.parent) / f"{output.stem}_training_{digest.hexdigest()[:10]}"
    print(f"{'Resuming' if folder.exists() else 'Working'} in {folder}", flush=True)
    model = train(
        map(Clip.load, tqdm(files, "Reading", unit=" clips", delay=1)), Run(folder, effort, seed)
    )
    model.save(output)
    shutil.rmtree(folder)
    print(f"Wrote a detector of {output.stat().st_size / 1e6:.1f} MB to {output}")
