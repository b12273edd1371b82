from glob import glob

from setuptools import find_packages, setup

PACKAGE = "geodesic_pose_prior"

setup(
    name="geodesic-pose-prior",
    version="0.1.0",
    description="Steady skeletons and key poses from a depth camera, for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "models/*.npz", "evaluation/*.html", "ros/*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    install_requires=[
        "matplotlib",
        "numba",
        "numpy",
        "onnxruntime",
        "pillow",
        "rosbags",
        "ruamel.yaml",
        "scikit-learn",
        "scipy",
        "tqdm",
        "typer",
    ],
    extras_require={
        # Unofficial wheels, for machines without ROS. They must not mix with a sourced ROS.
        "ros": [
            "ros-kilted-rclpy[fastrtps]",
            "ros-kilted-diagnostic-msgs",
            "ros-kilted-nav-msgs",
            "ros-kilted-sensor-msgs",
            "ros-kilted-std-srvs",
            "ros-kilted-visualization-msgs",
        ],
        "train": ["torch>=2.9", "onnx"],  # For `train-detector --network`.
        "test": ["pytest", "hypothesis"],
    },
    entry_points={
        "console_scripts": [
            f"geodesic-pose = {PACKAGE}.cli:main",
            f"kinect_bridge = {PACKAGE}.ros.nodes.main:kinect_bridge",
            f"pose_tracker = {PACKAGE}.ros.nodes.main:pose_tracker",
            f"key_pose_labeller = {PACKAGE}.ros.nodes.main:key_pose_labeller",
            f"pose_nodes = {PACKAGE}.ros.nodes.main:pose_nodes",
        ]
    },
)
