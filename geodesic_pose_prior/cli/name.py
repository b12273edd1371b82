from pathlib import Path
from typing import Annotated

from typer import Argument


def name(
    model: Annotated[Path, Argument(help="From train-poses. It is changed in place.")],
    names: Annotated[Path, Argument(help="A YAML file, as the report shows.")],
) -> None:
    """Give names to a model's clusters."""
    from ..keyposes.model import KeyPoses
    from ..keyposes.names import UNKNOWN
    from ..keyposes.user_model import save_keeping_old

    poses = KeyPoses.load(model)
    poses.name_clusters(names)
    named = sum(name != UNKNOWN for name in poses.cluster_names.names)
    print(f"Named {named} of {poses.n_clusters} clusters. {save_keeping_old(poses, model)}")
