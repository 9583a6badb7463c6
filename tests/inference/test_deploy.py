import csv
import io
import shutil
import subprocess
import sys
from functools import partial

import numpy as np
import onnxruntime
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import fld
from fld.predict import livdet_score
from tests.helpers import REPOSITORY, a_print, launch, run_fld

SENSOR_SIZES = [(324, 252), (372, 312), (480, 640), (500, 500), (1000, 1000), (1500, 208), (224, 300), (80, 70)]
NETWORKS = {
    "effb0_se": [],
    "dual": ["model=resnet34_dual", "model.name=test_resnet", "model.pool_stem=true", "pretrained=false", "lr=0.01"],
    "native_patch": ["model=native_patch", "patches.per_image=4"],
    "native_patch at 1000 dpi": ["model=native_patch", "patches.per_image=2", "data.dpi=1000"],
}


@pytest.fixture(scope="module", params=NETWORKS)
def exported(request, trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("exported")
    run = trained
    if overrides := NETWORKS[request.param]:
        data = ["data.train_subjects=4", "data.test_subjects=1", "data.size=[256,224]"]
        (run,) = launch("train", folder / "out", *data, *overrides, "epochs=2", "threshold=0.4", "logger=csv")
    result = run_fld("export", run.path, "--output", folder / "model.onnx")
    assert result.status == 0, result.err
    return run, folder / "model.onnx"


def test_run_checkpoint_and_onnx_agree_at_every_sensor_size(exported):
    run, onnx = exported
    images = [a_print(seed, size, "latex" if seed % 2 else None) for seed, size in enumerate(SENSOR_SIZES)]
    load = partial(fld.load, guard=False, dpi=run.samples().dpi[0])
    for model in (run.path, run.path / "model.ckpt", onnx):
        assert np.allclose(load(model).score(run.scores().path), run.scores().score, atol=1e-3)
    expected = load(run.path).score(images)
    assert np.isfinite(expected[:-1]).all() and np.nanstd(expected) > 0
    assert np.allclose(load(onnx).score(images), expected, atol=1e-3, equal_nan=True)


def test_the_bare_onnx_file_fails_closed_and_ignores_its_batch(exported):
    run, onnx = exported
    session = onnxruntime.InferenceSession(onnx)
    metadata = session.get_modelmeta().custom_metadata_map
    assert (metadata["format"], float(metadata["threshold"])) == ("2", run.metrics["threshold"])
    assert str(REPOSITORY).encode() not in onnx.read_bytes()

    first, second = a_print(0, (256, 224)), a_print(1, (256, 224), "gelatin")
    batch = session.run(None, {"pixels": np.stack([first, 0 * first, second, 0 * first + 255])})
    alone = [np.ravel(session.run(None, {"pixels": image[None]})) for image in (first, second)]
    blank = [np.nan, 1, np.nan]
    assert np.allclose(np.transpose(batch), [alone[0], blank, alone[1], blank], atol=1e-6, equal_nan=True)
    assert np.isnan(session.run(None, {"pixels": np.zeros((1, 1, 1), np.uint8)})[0]).all()


def test_explanations_show_each_networks_own_maps(exported, tmp_path):
    run, _ = exported
    assert run_fld("explain", run.path, "--count", 1, "--output", tmp_path / "page.html").status == 0
    page = (tmp_path / "page.html").read_text()
    captions = {
        "effb0_se": ["Grad-CAM", "SE channel weights"],
        "resnet34_dual": ["Grad-CAM", "attention after layer1", "attention after layer3", "attention after layer4"],
        "native_patch": ["liveness map"],
    }[run.job.choices["model"]]
    assert all(page.count(f"<figcaption>{caption}<") == 2 for caption in [*captions, "strongest feature maps"])
    assert run.scores().query("split == 'test' and not is_bonafide").sort_values("score").path.iloc[-1] in page


@pytest.mark.parametrize("exported", ["effb0_se"], indirect=True)
class TestPredict:
    def test_failures_do_not_stop_the_other_images(self, exported, prints, tmp_path):
        folder = tmp_path / "à [b]"
        folder.mkdir()
        shutil.copy(prints / "Alpha/Training/Live/1_1.png", folder / "a.PNG")
        (folder / "b.png").write_bytes(b"junk")
        Image.new("L", (200, 200), 255).save(folder / "c.bmp")
        spoof = prints / "Alpha/Training/Fake/Latex/1_5.png"
        result = run_fld(
            "predict", exported[1], spoof, folder, tmp_path / "missing.png", "--output", tmp_path / "out.csv"
        )
        rows = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text())))
        assert result.status == 3
        assert [row["decision"] for row in rows] == ["spoof", "live", "failed", "failed", "failed"]
        assert [row["score"] == "" for row in rows] == [False, False, True, True, True]
        assert rows[1]["path"] == str(folder / "a.PNG")

    def test_livdet_lists(self, exported, prints, tmp_path):
        lines = [prints / "Alpha/Training/Live/1_1.png", "", "gone.png", prints / "Alpha/Training/Fake/Latex/1_5.png"]
        (tmp_path / "list.txt").write_text("\r\n".join(map(str, lines)))
        live, failed, spoof = map(int, run_fld("predict", exported[1], tmp_path / "list.txt", "--livdet").out.split())
        assert 100 >= live >= 50 > spoof >= 0 and failed == -1000

    def test_arrays_of_any_kind_score_like_the_file(self, exported, tmp_path):
        pixels, detector = a_print(), fld.load(exported[1])
        Image.fromarray(pixels).save(tmp_path / "a.tif")
        forms = [
            pixels,
            np.dstack([pixels] * 3),
            pixels[..., None],
            pixels.astype(np.uint16) * 257,
            Image.fromarray(pixels),
        ]
        scores = detector.score([tmp_path / "a.tif", *forms, np.stack([pixels, pixels])])
        assert len(scores) == 8 and len(set(scores)) == 1
        with pytest.raises(ValueError, match="uint8"):
            detector.score(pixels / 255)

    def test_an_onnx_file_needs_no_torch(self, exported, prints):
        arguments = [str(exported[1]), str(prints / "Alpha/Testing/Live/8_1.png")]
        program = f"import sys, fld.predict; fld.predict.main({arguments}); print('torch' in sys.modules)"
        assert subprocess.check_output([sys.executable, "-c", program], text=True).endswith("\nFalse\n")


@given(st.floats(0, 1), st.floats(0, 1))
def test_livdet_scores_keep_the_decision(score, threshold):
    assert 0 <= livdet_score(score, threshold) <= 100
    assert (livdet_score(score, threshold) >= 50) == (score >= threshold)
