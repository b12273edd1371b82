import re
import shlex
from dataclasses import fields
from pathlib import Path

import pytest
from typer.main import get_command

from geodesic_pose_prior import DetectorSettings
from geodesic_pose_prior.cli import app
from geodesic_pose_prior.ros.nodes import key_pose_labeller, kinect_bridge, pose_tracker

ROOT = Path(__file__).parents[2]
DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]


@pytest.mark.parametrize(
    "page", [p.name for p in sorted(DOCS.glob("*.md")) if "```python" in p.read_text()]
)
def test_the_examples_run_and_print(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    exec("\n".join(re.findall(r"```python\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)), {})
    assert capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_are_ones_that_the_program_takes(page):
    text = page.read_text().replace("\\\n", "")
    for line in re.findall(r"^geodesic-pose (.*)", text, re.MULTILINE):
        name, *arguments = shlex.split(line, comments=True)
        assert get_command(app).commands[name].make_context(name, arguments).params


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            titles = re.findall(r"^#+ (.*)", target.read_text().lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]


def test_the_launch_table_has_every_argument():
    declared = re.findall(r'^    "(\w+)": \(', (ROOT / "launch/pose.launch.py").read_text(), re.M)
    table = (DOCS / "cameras.md").read_text().partition("## Launch arguments")[2]
    assert sorted(re.findall(r"^\| `(\w+):=", table, re.MULTILINE)) == sorted(declared) != []


def test_the_parameter_table_has_every_default_and_range_and_says_which_may_change():
    kinds = [
        kinect_bridge.BridgeSettings,
        DetectorSettings,
        pose_tracker.TrackerNodeSettings,
        pose_tracker.TrackerSettings,
        key_pose_labeller.LabellerNodeSettings,
    ]
    table = (DOCS / "topics.md").read_text().partition("## Parameters")[2]
    rows = re.findall(r"\| `(\w+)` \|([^|`]*)\| ([^|]*) \|[^|]*\|\n", table)
    assert {name: (default.strip(), limits) for name, default, limits in rows} == {
        field.name: (str(field.default), range_of(field))
        for kind in kinds
        for field in fields(kind)
    }
    live = {field.name for kind in kinds for field in fields(kind) if field.metadata["live"]}
    assert set(re.findall(r"`(\w+)`", table.partition(".")[0])) == live


def range_of(field):
    if field.metadata["within"]:
        return "{:g} to {:g}".format(*field.metadata["within"])
    if isinstance(field.default, tuple):
        return f"{len(field.default)} numbers"
    words = ("True", "False") if isinstance(field.default, bool) else ("text",)
    return ", ".join(field.metadata.get("options", words))
