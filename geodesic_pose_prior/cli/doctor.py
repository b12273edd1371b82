"""The commands that look after an install."""

from collections.abc import Iterator
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Annotated

from typer import Exit, Option

from .options import NodeNamespace

_MODULES = {"pillow": "PIL", "scikit-learn": "sklearn"}
_OPTIONAL = {
    "tf2_ros": "TF",
    "tf_transformations": "TF",
    "nav_msgs": "operator/position",
    "vision_msgs": "people/detections",
    "moveit_msgs": "people/collision_objects",
    "hri_msgs": "ROS4HRI",
}


def doctor(
    namespace: NodeNamespace = "/",
    seconds: Annotated[float, Option(min=1, max=60, help="How long to listen.")] = 3,
) -> None:
    """Look at the install and at the running cameras and nodes, and say what will not work."""
    problems = 0
    for is_well, text in _findings(namespace, seconds):
        print(f"{'ok' if is_well else 'PROBLEM':8}{text}", flush=True)
        problems += not is_well
    raise Exit(int(problems > 0))


def compile() -> None:
    """Compile now, on every core, what the nodes would at their first start."""
    from ..common.workers import results_of

    print("Compiling, which takes about half a minute.", flush=True)
    list(results_of(_compile, [("pose_tracker",), ("kinect_bridge",), ("key_pose_labeller",)]))


def _compile(node: str) -> None:
    from ..bridge import bridge
    from ..detection.detector import Detector
    from ..keyposes import people
    from ..tracking import tracker

    if node == "kinect_bridge":
        bridge.warm_up(Detector())
    else:
        (tracker if node == "pose_tracker" else people).warm_up()
    if find_spec("rclpy"):
        from ..ros.nodes.main import node_classes

        next(node_classes(node)).warm_up()


def _findings(namespace: str, seconds: float) -> Iterator[tuple[bool, str]]:
    if problems := list(_unmet_requirements()):
        yield from ((False, f"{own}; run install.sh again") for own in problems)
        return
    yield True, "every Python package is new enough, and loads"
    from ..body.bones import heading
    from ..common.jit import is_cached

    if is_cached(heading):
        yield True, "compiled code can be kept"
    else:
        yield False, "compiled code has nowhere to go, so each start is slow; set NUMBA_CACHE_DIR"
    if not find_spec("rclpy"):
        yield False, "ROS 2 is not sourced, so only the Python library and offline commands work"
        return
    for package, use in _OPTIONAL.items():
        if not find_spec(package):
            yield True, f"{package} is absent, which only {use} needs"
    from ..ros.tools.survey import survey

    yield from survey(namespace, seconds)


def _unmet_requirements() -> Iterator[str]:
    from packaging.requirements import Requirement

    from ..detection.network.runtime import onnx_runtime

    for wanted in map(Requirement, metadata.requires("geodesic-pose-prior") or ()):
        if wanted.marker:  # An extra's.
            continue
        try:
            if (found := metadata.version(name := wanted.name)) not in wanted.specifier:
                yield f"{name} is {found}, and {wanted.specifier} is needed"
            elif name == "onnxruntime":
                onnx_runtime()
            else:
                import_module(_MODULES.get(name, name))
        except Exception as error:  # A package that was built for another NumPy raises anything.
            yield f"{wanted.name} does not load ({error})"
