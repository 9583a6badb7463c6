import shutil

import pytest
from PIL import Image

import fld
from fld.metrics.figures import Figures, Metrics
from tests.helpers import TINY, launch, run_fld


@pytest.fixture(scope="module")
def gullible(prints, tmp_path_factory):
    """A run that accepts every image, in a project folder of its own."""
    project = tmp_path_factory.mktemp("project")
    shutil.copytree(prints / "Alpha", project / "prints")
    (run,) = launch("train", project / "out", "data=folder", f"data.root={project}/prints", *TINY, "threshold=0")
    return run


def explained(run, tmp_path, *arguments):
    result = run_fld("explain", run, *arguments, "--output", tmp_path / "page.html")
    assert result.status == 0, result.err
    return (tmp_path / "page.html").read_text()


def test_every_error_is_listed_and_an_accepted_spoof_is_called_one(gullible, tmp_path):
    page = explained(gullible.path, tmp_path, "--count", 2)
    spoofs = gullible.scores().query("split == 'test' and not is_bonafide")
    assert f"{len(spoofs)} of {len(spoofs)} test spoofs were accepted" in page
    assert len(spoofs) > 2 and all(f"<td>{path}</td>" in page for path in spoofs.path)
    assert page.count("accepted as live, wrongly: it is a spoof") == 2 and 'alt="colour bar"' in page
    assert (tmp_path / "page.html").stat().st_mode & 0o077 == 0


def test_a_named_image_of_the_run_is_known_by_its_content(gullible, tmp_path):
    spoof = gullible.scores().query("not is_bonafide").iloc[0]
    page = explained(gullible.path, tmp_path, shutil.copy(spoof.path, tmp_path / "unnamed.png"))
    assert f"wrongly: it is a spoof ({spoof.attack_type})" in page


def test_an_image_that_the_guard_refuses_keeps_the_networks_score(gullible, tmp_path):
    Image.open(gullible.scores().path[0]).save(tmp_path / "lossy.jpg")
    (score,) = fld.load(gullible.path, guard=False).score(tmp_path / "lossy.jpg")
    page = explained(gullible.path, tmp_path, tmp_path / "lossy.jpg")
    assert f"Score {score:.4g}: accepted as live. The guard would refuse it: " in page


def test_metrics_json_has_the_keys_of_its_type(gullible):
    assert Metrics.__required_keys__ <= gullible.metrics.keys() <= Metrics.__annotations__.keys()
    assert gullible.metrics["test"].keys() == Figures.__annotations__.keys()


def test_a_users_page_is_not_replaced(gullible, tmp_path):
    shutil.copy(gullible.path / "model.ckpt", tmp_path)
    (tmp_path / "explain.html").write_text("mine")
    assert "is not as fld wrote it" in run_fld("explain", tmp_path / "model.ckpt", gullible.scores().path[0]).err
    assert (tmp_path / "explain.html").read_text() == "mine"


def test_moved_images_are_found(gullible, tmp_path):
    project = gullible.path.parents[1]
    moved = project.rename(tmp_path / "moved")
    run = moved / gullible.path.relative_to(project)
    try:
        assert f"{moved}/prints/" in explained(run, tmp_path, "--count", 1)
        (moved / "prints").rename(moved / "elsewhere")
        assert "pass --data-root" in run_fld("explain", run).err
        assert f"{moved}/elsewhere/" in explained(run, tmp_path, "--count", 1, "--data-root", moved / "elsewhere")
        (moved / "elsewhere").rename(moved / "prints")
    finally:
        moved.rename(project)
