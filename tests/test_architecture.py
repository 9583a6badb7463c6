"""Data flows one way, and the quick commands stay free of torch."""

import ast
import subprocess
import sys

import pytest

from tests.helpers import REPOSITORY, run_fld

# A package may import only those before it.
ORDER = "images samples metrics runs reporting models data inference auditing probing training jobs launch".split()  # noqa: SIM905


def imports_of(package):
    for file in (REPOSITORY / "fld" / package).rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.ImportFrom):
                yield node.module
            elif isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)


def packages_used_by(package):
    return {name.split(".")[1] for name in imports_of(package) if name.startswith("fld.")} & set(ORDER)


def test_every_package_has_its_place():
    assert {file.parent.name for file in (REPOSITORY / "fld").glob("*/__init__.py")} == set(ORDER)


@pytest.mark.parametrize("package", ORDER)
def test_packages_import_only_earlier_ones(package):
    assert packages_used_by(package) <= set(ORDER[: ORDER.index(package) + 1])


def test_models_know_neither_lightning_nor_hydra():
    assert not {name.split(".")[0] for name in imports_of("models")} & {"lightning", "hydra", "omegaconf"}


def test_commands_and_torch_free_packages_import_no_torch():
    packages = ["images", "samples", "metrics", "runs", "reporting", "launch", ""]
    files = [file for package in packages for file in (REPOSITORY / "fld" / package).glob("[a-z]*.py")]
    modules = [".".join(file.relative_to(REPOSITORY).with_suffix("").parts) for file in files]
    program = f"import sys, {', '.join(modules)}; print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True, cwd=REPOSITORY) == "False\n"


def test_every_listed_command_has_help():
    from fld.__main__ import COMMANDS

    for command in COMMANDS:
        result = run_fld(command, "--help")
        assert (result.status, "usage" in result.out) == (0, True)
        assert command in result.out
