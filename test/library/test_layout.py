"""What keeps the code readable, beside the layers that import-linter holds."""

import ast
from collections import defaultdict
from pathlib import Path

import geodesic_pose_prior


def public_names(file):
    for statement in ast.parse(file.read_text()).body:
        if isinstance(statement, ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
            yield from (n.id for n in names if isinstance(n.ctx, ast.Store) and n.id.isupper())


def test_each_public_constant_and_class_has_one_meaning():
    """Kernels check no bounds, so a table taken from the wrong module would go unnoticed."""
    homes = defaultdict(list)
    for file in Path(geodesic_pose_prior.__file__).parent.rglob("*.py"):
        for name in public_names(file):
            homes[name].append(file.name)
    assert len(homes) > 100
    assert {n: files for n, files in homes.items() if n[0] != "_" and len(set(files)) > 1} == {}
