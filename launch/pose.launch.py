"""Starts the three nodes for a live driver, a recording or the simulator."""

from pathlib import Path

from launch import LaunchContext, LaunchDescription
from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch.events.process import ProcessExited
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import FindPackageShare

PACKAGE = "geodesic_pose_prior"
NODES = ("kinect_bridge", "pose_tracker", "key_pose_labeller")
COMPOSED = "pose_nodes"
REFUSED = 2  # The exit code for a bad model, parameter or recording.

ARGUMENTS = {
    "driver": ("azure_kinect", "The camera's driver: the name of a file in config/."),
    "replay": ("", "A recording to play in place of a live driver."),
    "simulate": ("false", "Use the simulated Kinect in place of a live driver."),
    "loop": ("false", "Repeat the replay or simulation."),
    "source": ("", "depth finds people with our own detector, in place of the driver's markers."),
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
    return LaunchDescription([*declarations, OpaqueFunction(function=_nodes)])


def _nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    recording, simulate = _file(given, "replay"), _flag(given, "simulate")
    if recording and simulate:
        raise ValueError("choose either replay:=FILE or simulate:=true")
    source = ["replay", recording] if recording else ["simulate"] if simulate else []
    namespace = given["namespace"] or ("replay" if recording else "simulation" if simulate else "")
    common = {
        "namespace": namespace or None,
        "output": "screen",
        # People who are not there must stay out of a live robot's TF tree.
        "remappings": [("/tf", "tf"), ("/tf_static", "tf_static")] if source else [],
    }
    ours = {"package": PACKAGE, "on_exit": _stop_all_if_refused, **common}

    configs = Path(FindPackageShare(PACKAGE).perform(context), "config")
    drivers = {file.stem: str(file) for file in sorted(configs.glob("*.yaml"))}
    if given["driver"] not in drivers:
        raise ValueError(f"driver must be one of {', '.join(drivers)}, not {given['driver']!r}")
    if source and given["driver"] != ARGUMENTS["driver"][0]:
        raise ValueError(
            "replay and simulate stand in for the driver; for depth, add source:=depth"
        )
    parameters = [drivers[given["driver"]], *filter(None, [_file(given, "params_file")])]
    chosen = {"source": given["source"], "model": _file(given, "model")}
    parameters += [{n: ParameterValue(text, value_type=str)} for n, text in chosen.items() if text]
    nodes = [
        Node(executable=program, parameters=parameters, respawn=True, respawn_delay=0.1, **ours)
        for program in ([COMPOSED] if _flag(given, "composed") else NODES)
    ]
    if source:
        options = ["--namespace", "/", "--wait", *["--loop"] * _flag(given, "loop")]
        nodes.append(Node(executable="geodesic-pose", arguments=source + options, **ours))
    if _flag(given, "rviz"):
        config = configs / "pose.rviz"
        outer = "" if namespace.startswith("/") else given.get("ros_namespace", "")
        parts = ["upright", *f"{outer}/{namespace}".split("/"), "pose_tracker"]
        arguments = ["-d", str(config), "-f", "_".join(filter(None, parts))]
        nodes.append(Node(package="rviz2", executable="rviz2", arguments=arguments, **common))
    return nodes


def _stop_all_if_refused(event: ProcessExited, _: LaunchContext) -> Shutdown | None:
    return Shutdown(reason="a node refused to start") if event.returncode == REFUSED else None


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
