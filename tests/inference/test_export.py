import hashlib
import json
import shutil
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import pandas as pd
import pytest
from PIL import Image
from scipy.special import logit

import fld
from fld.errors import InputError
from fld.inference.checkpoint import TrainedModel
from fld.inference.onnx_export import check_against_pytorch, to_onnx
from fld.inference.quantising import Images
from tests.helpers import REPOSITORY, TINY, a_print, launch, run_fld

SIZE = ["--size", "128x112"]  # a fixed size also traces in half the time


@pytest.fixture(scope="module")
def run(prints, tmp_path_factory):
    root = tmp_path_factory.mktemp("Wilhelmina")
    shutil.copy(prints / "SYNTHETIC.txt", shutil.copytree(prints / "Alpha", root / "prints/Alpha").parent)
    data = ["data=folder", f"data.root={root}/prints", "data.sensor=Alpha", "data.ids_restart=false"]
    return launch("train", root / "out", *data, *TINY, "epochs=6", "batch_size=4", "lr=0.003", "threshold=0.3")[0]


@pytest.fixture(scope="module")
def file(run):
    assert run_fld("export", run.path).status == 0
    return run.path / "model.onnx"


def metadata(file):
    return onnxruntime.InferenceSession(file).get_modelmeta().custom_metadata_map


def last_layer(model):
    return [layer for layer in model.network.head.modules() if hasattr(layer, "weight")][-1].requires_grad_(False)


def test_the_file_has_what_onnx_runtime_1_17_reads(file):
    graph = onnx.load(file)
    onnx.checker.check_model(graph, full_check=True)
    assert (graph.ir_version, [(each.domain, each.version) for each in graph.opset_import]) == (8, [("", 18)])


def test_the_file_describes_its_run_and_nothing_private(run, file):
    found = metadata(file)
    assert (found["run_id"], found["sensor"], found["threshold"]) == (run.job.id, "Alpha", "0.3")
    rates = json.loads(found["rates"])["test"]
    assert rates["apcer_per_material"] == run.metrics["test"]["apcer_per_material"]
    assert rates["intervals"]["bpcer"] == run.metrics["test"]["intervals"]["bpcer"]
    assert "Synthetic" in json.loads(found["caveats"])[0]
    assert not any(text.encode() in file.read_bytes() for text in ("Wilhelmina", str(REPOSITORY), "site-packages"))


def test_the_check_images_give_their_expected_outputs(run, file):
    session, folder = onnxruntime.InferenceSession(file), run.path / "model-check"
    expected = pd.read_csv(folder / "expected.csv", index_col="image")
    for name, row in expected.iterrows():
        outputs = session.run(list(expected), {"pixels": np.asarray(Image.open(folder / name))[None]})
        assert np.allclose(np.concatenate(outputs), row, rtol=1e-6, atol=0, equal_nan=True)
    assert expected.unguarded_score.nunique() == 4 and expected.reason["blank.pgm"] == 1


def test_the_card_of_an_evaluated_export_names_the_file_and_its_training(run, file, tiny, tmp_path):
    (evaluated,) = launch("evaluate", tmp_path, f"run={file}", *tiny[:4], "logger=csv")
    assert run_fld("card", tmp_path).status == 0
    page = (evaluated.path / "card.html").read_text()
    assert hashlib.sha256(file.read_bytes()).hexdigest()[:32] in page
    assert f"Training, run {run.job.id}" in page and "in ONNX Runtime on one thread" in page


def test_a_wrong_export_is_caught_although_all_its_scores_are_near_zero(run):
    model, images = TrainedModel.load(run.path / "model.ckpt"), [a_print(seed) for seed in range(2)]
    last_layer(model).bias += 40
    graph = to_onnx(model, images[0], is_fixed=True)
    assert check_against_pytorch(graph, model, images) < 1e-12
    last_layer(model).bias += 1
    with pytest.raises(InputError, match="where PyTorch gives"):
        check_against_pytorch(graph, model, images)


def test_a_bare_checkpoint_exports_at_a_fixed_size_without_its_guard(run, file, tmp_path):
    assert run_fld("export", shutil.copy(run.path / "model.ckpt", tmp_path), *SIZE, "--no-guard").status == 0
    fixed, unfamiliar = tmp_path / "model.onnx", a_print() // 4
    assert onnxruntime.InferenceSession(fixed).get_inputs()[0].shape == [1, 128, 112]
    assert "run_id" not in metadata(fixed) and "no guard" in metadata(fixed)["caveats"]
    assert np.isnan(fld.load(file).score(unfamiliar))
    assert fld.load(fixed).score(unfamiliar) == pytest.approx(fld.load(file, guard=False).score(unfamiliar), abs=1e-5)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--size", "312"], "such as 372x312"),
        (["--size", "99999x312"], "from 64 to 4096"),
        (["--max-changed", "1"], "go with --int8"),
        (["--int8", "--size", "112x128"], "one is 128x112"),
        (["-o", "model.ckpt"], "must end in .onnx"),
    ],
)
def test_bad_requests_are_refused(run, arguments, message):
    result = run_fld("export", run.path, *arguments)
    assert result.status != 0 and message in result.err


def test_a_file_of_the_users_is_not_replaced(run, tmp_path):
    checkpoint = shutil.copy(run.path / "model.ckpt", tmp_path)
    (tmp_path / "model-check").mkdir()
    (tmp_path / "model-check/expected.csv").write_text("mine")
    assert "would be replaced" in run_fld("export", checkpoint).err
    assert (tmp_path / "model-check/expected.csv").read_text() == "mine" and not (tmp_path / "model.onnx").exists()


class TestInt8:
    def test_the_file_is_smaller_and_decides_alike_after_the_data_has_moved(self, run, file, tmp_path):
        home = run.path.parents[1] / "prints"
        moved = home.rename(tmp_path / "moved")
        try:
            assert "give --data-root" in run_fld("export", run.path, "--int8").err
            result = run_fld("export", run.path, "--int8", *SIZE, "--data-root", moved)
        finally:
            moved.rename(home)
        assert result.status == 0, result.err
        assert result.out.count("ms for a 128x112 image") == 2
        small = run.path / "model-int8.onnx"
        assert small.stat().st_size < 0.5 * file.stat().st_size and metadata(small)["precision"] == "int8"
        nodes = onnx.load(small).graph.node
        rounded = {node.input[0] for node in nodes if node.op_type == "QuantizeLinear"}
        assert any(node.op_type == "Conv" and node.output[0] in rounded for node in nodes)
        images = [*run.scores().query("split == 'val'").path, a_print() // 4, 0 * a_print()]
        before, after = ([(each.decision, each.problem) for each in fld.load(x).predict(images)] for x in (file, small))
        assert before == after

    def test_no_file_is_kept_when_answers_change(self, run, tmp_path):
        copy = shutil.copytree(run.path, tmp_path / "run", ignore=shutil.ignore_patterns("model-*"))
        model = TrainedModel.load(copy / "model.ckpt")
        layer = last_layer(model)  # made so steep, at one validation image, that any rounding moves its score
        layer.bias += logit(run.scores().query("split == 'val'").score.iloc[0])
        layer.bias *= 1e6
        layer.weight *= 1e6
        replace(model, threshold=0.5).save(copy / "model.ckpt")
        result = run_fld("export", copy, "--int8", *SIZE)
        assert result.status == 1 and "no file written" in result.err
        assert not list(copy.glob("model-*"))

    @pytest.mark.parametrize(
        ("splits", "calibration", "validation"),
        [(["train", "val"], "train", "val"), (["train"], "train", "train"), (["val"], "val", "val")],
    )
    def test_test_images_play_no_part(self, splits, calibration, validation):
        names = [*splits, "test"]
        samples = pd.DataFrame({"split": names, "path": names, "is_bonafide": True, "file_digest": "x"})
        assert Images.of(samples) == Images([calibration], [validation])
