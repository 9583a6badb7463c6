import os

import pytest
from hypothesis import settings

import fld  # noqa: F401 - switches off telemetry before a test imports MLflow
from tests.helpers import TINY, run_fld, runs_in

os.environ.update(WANDB_MODE="offline", WANDB_ERROR_REPORTING="false", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    for name in ("FLD_CACHE", "WANDB_DATA_DIR", "WANDB_CACHE_DIR", "WANDB_CONFIG_DIR"):
        os.environ[name] = str(tmp_path_factory.mktemp(name.lower()))


@pytest.fixture(scope="session")
def prints(tmp_path_factory):
    """Synthetic prints of two sensors. Tests that change them use `own_prints`."""
    root = tmp_path_factory.mktemp("prints")
    assert run_fld("synthesize", root, "--subjects", 7, 3, "--size", 128, 112, "--overlap", 0).status == 0
    return root


@pytest.fixture
def own_prints(prints, tmp_path):
    import shutil

    shutil.copy(prints / "SYNTHETIC.txt", shutil.copytree(prints / "Alpha", tmp_path / "prints"))
    return tmp_path / "prints"


@pytest.fixture(scope="session")
def tiny(prints):
    """Overrides for a job of about a second."""
    return ["data=folder", f"data.root={prints}", "data.sensor=Alpha", "data.ids_restart=false", *TINY]


@pytest.fixture(scope="session")
def trained(prints, tmp_path_factory):
    """A run that has learnt the synthetic task."""
    out = tmp_path_factory.mktemp("trained")
    data = ["data=folder", f"data.root={prints}", "data.sensor=Alpha"]
    result = run_fld("train", *data, "image_size=128", "epochs=25", "batch_size=8", "logger=csv", f"out={out}")
    assert result.status == 0, result.err
    return runs_in(out)[0]
