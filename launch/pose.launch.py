"""Starts the three nodes for a live driver, a recording or the simulator."""

import inspect
from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import (
    DeclareLaunchArgument,
    EmitEvent,
    GroupAction,
    IncludeLaunchDescription,
    OpaqueFunction,
)
from launch.events.process import ProcessExited, ShutdownProcess
from launch.logging import get_logger
from launch.utilities import normalize_to_list_of_substitutions, perform_substitutions
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

PACKAGE = "geodesic_pose_prior"
NODES = ("kinect_bridge", "pose_tracker", "key_pose_labeller")
COMPOSED = "pose_nodes"
ABSOLUTE = ("tf", "tf_static", "humans/bodies/tracked")
REFUSED = 2  # The exit code for a bad model, parameter or recording.

# Keypoints are in the colour image, so they need the depth that is seen from there.
ALIGNED_DEPTH = {
    "azure_kinect": "depth_to_rgb/image_raw",
    "femto": "depth_to_rgb/image_raw",
    "realsense": "camera/camera/aligned_depth_to_color/image_raw",
}

ARGUMENTS = {
    "driver": ("azure_kinect", "The camera's driver: the name of a file in config/."),
    "replay": ("", "A recording to play in place of a live driver."),
    "simulate": ("false", "Use the simulated Kinect in place of a live driver."),
    "scene": ("", "Put the simulated Kinect on a robot: follow, point, approach or fall."),
    "loop": ("false", "Repeat the replay or simulation."),
    "source": ("", "depth finds people with our own detector, and keypoints lifts 2D ones."),
    "composed": ("false", "Run the three nodes in one process, which needs less memory."),
    "rviz": ("false", "Open RViz 2."),
    "namespace": ("", "By default none for a live driver, else replay or simulation."),
    "model": ("", "A key-pose model of your own, from teach or train-poses."),
    "params_file": ("", "A YAML file of parameters for the nodes."),
}


def generate_launch_description() -> LaunchDescription:
    declarations = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    # In a scope, so that our defaults do not become those of a launch file that includes this.
    return LaunchDescription([GroupAction([*declarations, OpaqueFunction(function=_start)])])


def _start(context: LaunchContext) -> list[Node]:
    passed, is_alone = _inclusion(context)
    given = {
        name: context.launch_configurations[name] if name in passed else default
        for name, (default, _) in ARGUMENTS.items()
    }
    try:
        return _nodes(context, given)
    except ValueError as error:
        if is_alone:
            raise
        get_logger(PACKAGE).error(f"not started: {error}")  # Raising would end the robot's too.
        return []


def _inclusion(context: LaunchContext) -> tuple[set[str], bool]:
    """The arguments that were passed to this file, and whether it is all that is being launched.

    Launch shares all arguments among all files, so a robot's `model` looks like ours. Only the
    action that includes us knows the difference, and only the call stack knows that action.
    """
    entities = [own.frame.f_locals.get("entity") for own in inspect.stack(context=0)]
    include = next((own for own in entities if isinstance(own, IncludeLaunchDescription)), None)
    if include is None:
        return set(ARGUMENTS), True
    names = (normalize_to_list_of_substitutions(name) for name, _ in include.launch_arguments)
    outer = [
        own for own in entities[entities.index(include) :] if isinstance(own, LaunchDescription)
    ]
    is_alone = [own.entities for own in outer] == [[include]]
    return {perform_substitutions(context, name) for name in names}, is_alone


def _nodes(context: LaunchContext, given: dict[str, str]) -> list[Node]:
    def end_ours_if_refused(event: ProcessExited, _: LaunchContext) -> EmitEvent | None:
        if event.returncode != REFUSED:
            return None
        return EmitEvent(event=ShutdownProcess(process_matcher=lambda action: action in nodes))

    recording, simulate = _file(given, "replay"), _flag(given, "simulate") or given["scene"]
    if recording and simulate:
        raise ValueError("choose either replay:=FILE or simulate:=true")
    source = ["replay", recording] if recording else ["simulate"] if simulate else []
    namespace = given["namespace"] or ("replay" if recording else "simulation" if simulate else "")
    common = {
        "namespace": namespace or None,
        "output": "screen",
        # People who are not there must stay out of a live robot's TF tree and its list of bodies.
        "remappings": [(f"/{name}", name) for name in ABSOLUTE] if source else [],
    }
    ours = {"package": PACKAGE, "on_exit": end_ours_if_refused, **common}

    configs = Path(FindPackageShare(PACKAGE).perform(context), "config")
    drivers = {file.stem: str(file) for file in sorted(configs.glob("*.yaml"))}
    if given["driver"] not in drivers:
        raise ValueError(f"driver must be one of {', '.join(drivers)}, not {given['driver']!r}")
    if source and given["driver"] != ARGUMENTS["driver"][0]:
        raise ValueError(
            "replay and simulate stand in for the driver; for depth, add source:=depth"
        )
    parameters: list = [drivers[given["driver"]], *filter(None, [_file(given, "params_file")])]
    chosen = {"source": given["source"], "model": _file(given, "model")}
    chosen["fixed_frame"] = "odom" * bool(given["scene"])
    if given["source"] == "keypoints" and given["driver"] in ALIGNED_DEPTH:
        parameters.insert(1, {"depth_topic": ALIGNED_DEPTH[given["driver"]]})
    parameters += [{n: ParameterValue(text, value_type=str)} for n, text in chosen.items() if text]
    nodes: list[Node] = [
        Node(executable=program, parameters=parameters, respawn=True, respawn_delay=0.1, **ours)
        for program in ([COMPOSED] if _flag(given, "composed") else NODES)
    ]
    if source:
        options = ["--namespace", "/", "--wait", *["--loop"] * _flag(given, "loop")]
        options += ["--scene", given["scene"]] * bool(given["scene"])
        nodes.append(Node(executable="geodesic-pose", arguments=source + options, **ours))
    if _flag(given, "rviz"):
        config = configs / "pose.rviz"
        pushed = context.launch_configurations.get("ros_namespace", "")
        outer = "" if namespace.startswith("/") else pushed
        parts = ["upright", *f"{outer}/{namespace}".split("/"), "pose_tracker"]
        arguments = ["-d", str(config), "-f", "_".join(filter(None, parts))]
        nodes.append(Node(package="rviz2", executable="rviz2", arguments=arguments, **common))
    return nodes


def _flag(given: dict[str, str], name: str) -> bool:
    if given[name].lower() not in ("true", "false", "1", "0"):
        raise ValueError(f"{name} must be true or false, not {given[name]!r}")
    return given[name].lower() in ("true", "1")


def _file(given: dict[str, str], name: str) -> str:
    if not given[name]:
        return ""
    if not (path := Path(given[name]).expanduser().resolve()).exists():
        raise ValueError(f"{name}: there is no file {path}")
    return str(path)
