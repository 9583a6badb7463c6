import io
import json
import shutil

import numpy as np
import onnxruntime
import pandas as pd
import pytest
import torch
from PIL import Image

import fld
from fld.data.inputs import Images
from fld.images.cache import ArrayCache
from fld.images.changes import HARSH, ORDINARY, WSQ
from fld.images.pixels import PixelStore
from fld.jobs.guarding import fit_guard
from fld.models.guard_fitting import fit_ellipsoids
from fld.models.guard_statistics import STATISTICS, Statistics
from tests.helpers import a_print, launch, run_fld
from tests.inference.not_prints import KINDS, not_a_print

SHAPE = (128, 112)


@pytest.fixture(scope="module")
def onnx(trained, tmp_path_factory):
    path = tmp_path_factory.mktemp("guarded") / "model.onnx"
    result = run_fld("export", trained.path, "--output", path)
    assert result.status == 0, result.err
    return path


def pixels_of(paths):
    return [np.array(Image.open(path)) for path in paths]


def passing(detector, images):
    return np.mean([prediction.decision != "failed" for prediction in detector.predict(images)])


def test_the_bare_onnx_file_refuses_what_is_unfamiliar_and_says_why(trained, onnx):
    session = onnxruntime.InferenceSession(onnx)
    reasons = json.loads(session.get_modelmeta().custom_metadata_map["reasons"])
    assert [output.name for output in session.get_outputs()] == ["score", "reason", "unguarded_score"]
    test = trained.scores().query("split == 'test'")
    images = pixels_of(test.path)

    score, reason, unguarded = session.run(None, {"pixels": np.stack(images)})
    assert np.isnan(score).tolist() == (reason > 0).tolist() == test.refused.tolist()
    assert np.allclose(unguarded, test.score, atol=1e-3) and test.refused.mean() < 0.1

    for change, words in {"darkened": "too dark", "doubled": "too large an image"}.items():
        score, reason, unguarded = session.run(
            None, {"pixels": np.stack([HARSH[change](each, None) for each in images])}
        )
        assert np.isnan(score).all() and np.isfinite(unguarded).any()
        assert reasons[np.bincount(reason).argmax()] == f"unlike the training images: {words}"
    pictures = np.stack([not_a_print(kind, seed, SHAPE) for kind in KINDS for seed in range(8)])
    score, _, unguarded = session.run(None, {"pixels": pictures})
    assert np.isnan(score).all() and np.isfinite(unguarded).mean() > 0.5


def test_no_guard_gives_the_networks_score_of_a_refused_image(trained, onnx, tmp_path):
    Image.fromarray(HARSH["darkened"](a_print(), None)).save(tmp_path / "dark.png")
    Image.fromarray(a_print()).save(tmp_path / "lossy.jpg", quality=98)
    Image.new("L", SHAPE, 235).save(tmp_path / "platen.png")
    scores = []
    for model in (trained.path, onnx):
        guarded = run_fld("predict", model, tmp_path)
        assert (guarded.status, guarded.out.count(",,failed")) == (3, 3)
        assert "dark.png: unlike the training images: too dark" in guarded.err
        assert "lossy.jpg: unlike the training images: none had JPEG compression" in guarded.err
        scores.append(pd.read_csv(io.StringIO(run_fld("predict", model, tmp_path, "--no-guard").out)).score)
        assert scores[-1].isna().tolist() == [False, False, True]
    assert np.allclose(*scores, atol=1e-3, equal_nan=True)


def test_a_1000_dpi_file_is_halved_for_a_500_dpi_model(trained, onnx, prints, tmp_path):
    (large,) = (pixels.repeat(2, 0).repeat(2, 1) for pixels in pixels_of([prints / "Alpha/Training/Live/1_1.png"]))
    Image.fromarray(large).save(tmp_path / "tagged.png", dpi=(1000, 1000))
    for model in (trained.path, onnx):
        tagged, untagged = fld.load(model).predict([tmp_path / "tagged.png", large])
        assert (tagged.decision, untagged.decision) == ("live", "failed")
    assert "not 0" in run_fld("predict", onnx, tmp_path, "--dpi", 0).err


def test_an_onnx_file_is_evaluated_like_its_run(trained, onnx, prints, tmp_path):
    data = ["data=folder", f"data.root={prints}", "data.sensor=all", "logger=csv"]
    first, second = (launch("evaluate", tmp_path / each.name, f"run={each}", *data)[0] for each in (trained.path, onnx))
    assert np.allclose(first.scores().score, second.scores().score, atol=1e-3)
    assert first.scores().refused.equals(second.scores().refused)
    assert second.metrics["guard_refused"] == {"val": None, "test": second.scores().refused.mean()}
    assert second.scores().query("sensor == 'Beta'").refused.mean() > 0.5
    assert (second.metrics["threshold"], second.metrics["marks"]) == (0.5, ["synthetic"])
    assert "cannot be calibrated" in run_fld("calibrate", f"run={onnx}", *data, f"out={tmp_path}/no").err


@pytest.mark.parametrize("command", ["calibrate", "train"])
def test_calibrate_and_init_fit_the_guard_to_the_new_sensor(trained, prints, tmp_path, command):
    start = [f"run={trained.path}", "threshold=eer"] if command == "calibrate" else [f"init={trained.path}", "epochs=1"]
    (run,) = launch(command, tmp_path, *start, "data=folder", f"data.root={prints}", "data.sensor=Beta", "logger=csv")
    assert passing(fld.load(trained.path), prints / "Beta/Testing") < 0.5
    assert passing(fld.load(run.path), prints / "Beta/Testing") == 1 - run.metrics["guard_refused"]["test"] > 0.9


def test_training_on_capture_changes_lets_them_through_even_after_calibration(tiny, prints, tmp_path):
    (run,) = launch("train", tmp_path / "a", *tiny, "augmentation=capture", "epochs=1")
    data = [f"data.root={prints}", "data.sensor=Beta", "logger=csv"]
    (calibrated,) = launch("calibrate", tmp_path / "b", f"run={run.path}", *data)
    random = np.random.default_rng(0)
    for each in (run, calibrated):
        detector, images = fld.load(each.path), pixels_of(each.scores().query("split == 'test'").path[::4])
        changed = [change(image, random) for name, change in ORDINARY.items() if name != WSQ for image in images]
        assert passing(detector, changed) > 0.9
        assert detector.facts.compressions == ["jpeg", "wsq"]


def guard_of(paths, **columns):
    cache = ArrayCache(0)
    samples = PixelStore(cache).inspect(pd.DataFrame({"path": list(map(str, paths))}))
    samples = samples.assign(**{"sensor": "one", "subject": "", "is_bonafide": True, "dpi": 500.0} | columns)
    rows = np.arange(len(samples))
    return fit_guard(samples, Images(samples, cache), rows, rows)


def familiar(guard, images):
    return float(guard(torch.from_numpy(np.stack(images)), 500)[0].float().mean())


@pytest.mark.parametrize("count", [1, 10])
def test_a_handful_of_images_without_subjects_make_a_guard(prints, count):
    paths = sorted(prints.glob("Alpha/Training/Live/*"))[:count]
    guard, refused = guard_of(paths)
    assert len(refused) == count and familiar(guard, pixels_of(paths)) == 1
    assert count == 1 or familiar(guard, pixels_of(prints.glob("Alpha/Testing/Live/*"))) > 0.7
    assert familiar(guard, [not_a_print("grating", seed, SHAPE) for seed in range(4)]) == 0


def test_pooled_sensors_do_not_let_in_what_lies_between_them(prints, tmp_path):
    bright = sorted(prints.glob("Alpha/Training/**/*.png"))
    images = pixels_of(bright)
    for number, image in enumerate(images):
        Image.fromarray(image // 4).save(tmp_path / f"{number}.png")
    guard, _ = guard_of([*bright, *tmp_path.iterdir()], sensor=["bright"] * len(images) + ["dim"] * len(images))
    assert [familiar(guard, [image // factor for image in images]) for factor in (1, 2, 4)] == [1, 0, 1]


def test_a_compression_is_known_only_if_many_training_files_have_it(prints, tmp_path):
    paths = [shutil.copy(path, tmp_path) for path in sorted(prints.glob("Alpha/Training/Live/*"))]
    lossy = [f"{path}.jpg" for path in paths]
    for path, copy in zip(paths, lossy, strict=True):
        Image.open(path).save(copy, quality=95)
    guard, refused = guard_of([*paths[1:], lossy[0]])
    assert guard.compressions == [] and refused.iloc[-1]
    assert guard_of(lossy)[0].compressions == ["jpeg"]


def test_the_limit_is_set_by_subjects_that_were_held_out():
    random = np.random.default_rng(0)
    subjects = np.arange(20).repeat(20)
    statistics = random.normal(size=(20, len(STATISTICS)))[subjects] + random.normal(0, 0.05, (400, len(STATISTICS)))
    strangers = random.normal(size=(500, len(STATISTICS)))
    passed = [
        (fit_ellipsoids(statistics, np.ones(400, bool), groups, 1.45)[0].distances(strangers) <= 1).mean()
        for groups in (subjects, np.arange(400))
    ]
    assert passed[0] > 0.99 > 0.7 > passed[1]


@pytest.mark.parametrize("shape", [(1, 1), (3, 200), (33, 33), (128, 112)])
@pytest.mark.parametrize("level", [0, 255])
def test_statistics_are_finite_on_any_blank_image(shape, level):
    assert Statistics()(torch.full((1, *shape), level, dtype=torch.uint8), 500).isfinite().all()


def test_statistics_ignore_flips_and_quarter_turns():
    image = a_print()
    found = [Statistics()(torch.from_numpy(each.copy())[None], 500) for each in (image, image[::-1], np.rot90(image))]
    assert all(torch.allclose(found[0], each, atol=0.1) for each in found)
