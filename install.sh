#!/usr/bin/env bash
# Builds this package in the current colcon workspace, with the Python packages that the system lacks
# in a folder that only this package reads. Arguments go to `colcon build`.
set -eo pipefail

colcon build --packages-select geodesic_pose_prior "$@"
prefix=$PWD/install/geodesic_pose_prior
[ -d "$prefix" ] || prefix=$PWD/install  # A merged install.
venv=$prefix/opt/geodesic_pose_prior
python3 -m venv --system-site-packages "$venv"
source install/local_setup.bash

# ROS's own modules were built for the system's NumPy, so that and what was built with it must stay.
mapfile -t wanted < <(python3 -c '
from importlib import metadata
print(*(own for own in metadata.requires("geodesic-pose-prior") if ";" not in own), sep="\n")
for name in ("numpy", "scipy"):
    for found in list(metadata.distributions(name=name))[:1]:
        print(f"{name}=={found.version}")')
"$venv/bin/python" -m pip install --quiet --prefer-binary "${wanted[@]}"
geodesic-pose compile
echo "Now run: source install/setup.bash"
