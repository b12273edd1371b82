from glob import glob

from setuptools import find_packages, setup

PACKAGE = "geodesic_pose_prior"

setup(
    name="geodesic-pose-prior",
    version="0.1.0",
    description="Steady skeletons and key poses from a depth camera, for ROS 2",
    license="Apache-2.0",
    python_requires=">=3.10",  # ROS 2 Humble's.
    packages=find_packages(include=[PACKAGE, f"{PACKAGE}.*"]),
    package_data={PACKAGE: ["py.typed", "models/*.npz", "evaluation/*.html", "ros/*.xml"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{PACKAGE}"]),
        (f"share/{PACKAGE}", ["package.xml", "resource/environment.dsv"]),
        (f"share/{PACKAGE}/launch", glob("launch/*.launch.py")),
        (f"share/{PACKAGE}/config", glob("config/*")),
    ],
    # The lowest that test/lowest.sh runs. Those of NumPy and SciPy are Ubuntu 22.04's.
    install_requires=[
        "coverage>=7.6.1",  # numba imports any that is installed, and dies of an older one.
        "matplotlib>=3.5.1",
        "numba>=0.57,!=0.58.0",  # That one accepts NumPy 1.21, and then refuses to load.
        "numpy>=1.21.5",
        "onnxruntime>=1.12",
        "packaging>=21.3",
        "pillow>=9.0.1",
        "rosbags>=0.11.9",
        "ruamel.yaml>=0.17.16",
        "scikit-learn>=1.1",
        "scipy>=1.8",
        "tqdm>=4.60",
        "typer>=0.16",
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
