import re
from dataclasses import fields
from pathlib import Path

import pytest

from geodesic_pose_prior import DetectorSettings
from geodesic_pose_prior.ros import key_pose_labeller, kinect_bridge, pose_tracker

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize(
    "page", [p.name for p in sorted(DOCS.glob("*.md")) if "```python" in p.read_text()]
)
def test_the_examples_run_and_print(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out


def test_the_parameter_table_has_every_default():
    kinds = [
        kinect_bridge.BridgeSettings,
        DetectorSettings,
        pose_tracker.TrackerNodeSettings,
        pose_tracker.TrackerSettings,
        key_pose_labeller.LabellerNodeSettings,
        key_pose_labeller.LabellerSettings,
    ]
    table = (DOCS / "topics.md").read_text().partition("## Parameters")[2]
    documented = {
        name: default.strip()
        for name, default in re.findall(r"\| `(\w+)` \|([^|`]*)\|[^|]*\|\n", table)
    }
    assert documented == {
        field.name: str(field.default) for kind in kinds for field in fields(kind)
    }
