import io
import os
import shutil
import sys
import threading
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import fld
from fld.inference.checkpoint import TrainedModel, build_network
from fld.inference.detector import detector_of
from fld.models.texture import Texture
from tests.helpers import a_print, run_fld

NATIVE_PATCH = {
    "_target_": "fld.models.native_patch.NativePatch",
    "name": "mobilenetv3_large_100",
    "pretrained": False,
    "stages": 2,
    "tile": 96,
    "dropout": 0.0,
}


def rows(result):
    return pd.read_csv(io.StringIO(result.out))


@pytest.fixture(scope="module")
def at_1000_dpi(tmp_path_factory):
    """The checkpoint and the ONNX file of a network that keeps the sensor's resolution, and whose scores show it."""
    import torch

    folder = tmp_path_factory.mktemp("at_1000_dpi")
    torch.manual_seed(0)
    network = build_network(NATIVE_PATCH).eval()
    network.head[-1].weight.data *= 30
    TrainedModel(network, NATIVE_PATCH, 1000.0, 0.5, [], [], is_synthetic=True).save(folder / "model.ckpt")
    result = run_fld("export", folder / "model.ckpt", "--output", folder / "model.onnx")
    assert result.status == 0, result.err
    return folder / "model.ckpt", folder / "model.onnx"


def test_one_print_has_one_score_at_either_resolution(at_1000_dpi, tmp_path):
    small = a_print(shape=(200, 200))
    large = small.repeat(2, 0).repeat(2, 1)
    Image.fromarray(small).save(tmp_path / "small.png", dpi=(500, 500))
    Image.fromarray(large).save(tmp_path / "large.png", dpi=(1000, 1000))
    Image.fromarray(small).save(tmp_path / "untagged.png", dpi=(72, 72))
    expected = fld.load(at_1000_dpi[0], dpi=500).score(small)[0]
    assert abs(fld.load(at_1000_dpi[0], dpi=1000).score(small)[0] - expected) > 1e-3
    for model in at_1000_dpi:
        result = run_fld("predict", model, tmp_path)
        assert np.allclose(rows(result).score, [expected, expected, np.nan], atol=1e-5, equal_nan=True)
        assert "--dpi 1000 or --dpi 500" in result.err and "has no guard" in result.err
        stated = run_fld("predict", model, tmp_path / "untagged.png", "--dpi", 500)
        assert rows(stated).score[0] == pytest.approx(expected, abs=1e-5)


def test_a_large_batch_from_a_checkpoint_changes_no_score(trained, at_1000_dpi):
    texture = Texture("mobilenetv3_large_100", False, blocks=2, penalty=0.1, rank=4, rejected_share=0.01, dropout=0)
    models = [TrainedModel.load(path) for path in (trained.path / "model.ckpt", at_1000_dpi[0])]
    models.append(replace(models[0], network=texture))
    images = [a_print(0), a_print(1, material="latex"), np.zeros((128, 112), np.uint8), 255 - a_print(2)]
    for detector in map(detector_of, models):
        alone = [detector.read(pixels, 500) for pixels in images]
        detector.expect(4000)
        together = [detector.read(pixels, 500) for pixels in images]
        assert len(detector._sessions) == 1 and all(detector._sessions.values())
        assert [each.problem for each in together] == [each.problem for each in alone]
        assert np.allclose([each.score for each in together], [each.score for each in alone], atol=1e-5, equal_nan=True)


def test_a_network_that_cannot_be_traced_is_scored_in_silence(at_1000_dpi, capfd):
    model = TrainedModel.load(at_1000_dpi[0])
    model.network.register_forward_hook(lambda network, images, logits: logits.asinh().i0())
    detector = detector_of(model)
    alone = detector.read(a_print(), 500)
    detector.expect(4000)
    assert detector.read(a_print(), 500) == alone
    assert list(detector._sessions.values()) == [None] and capfd.readouterr() == ("", "")


def test_skipped_files_are_counted_and_foreign_formats_named(trained, prints, tmp_path):
    pixels = Image.open(prints / "Alpha/Training/Live/1_1.png")
    pixels.save(tmp_path / "lossless.jp2")
    pixels.save(tmp_path / "plain.png")
    for name in ("notes.txt", "print.xyz", ".DS_Store", "record.fir"):
        (tmp_path / name).write_text("text")
    result = run_fld("predict", trained.path, tmp_path)
    assert rows(result).decision.tolist() == ["live", "live", "failed"]
    assert rows(result).score[0] == rows(result).score[1]
    assert "Skipped 2 files" in result.err and "ISO 19794-4" in result.err
    assert result.err.endswith("\n1 of 3 images failed\n") and "\r" not in result.err


def test_no_input_or_run_file_is_replaced_by_any_spelling(trained, prints, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = shutil.copytree(trained.path, tmp_path / "run")
    shutil.copy(prints / "Alpha/Training/Live/1_1.png", "capture")
    (tmp_path / "list.txt").write_text("capture\n")
    (tmp_path / "link.txt").symlink_to("list.txt")
    os.link(run / "model.ckpt", "weights")
    before = {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}
    for output in (tmp_path / "list.txt", "link.txt", "run/../capture", "run/scores.csv", "weights", "run/model.ckpt"):
        result = run_fld("predict", run, "--livdet", "list.txt", "-o", output)
        assert result.status == 1 and ("never replaced" in result.err or "would overwrite" in result.err)
    assert before == {file: file.read_bytes() for file in tmp_path.rglob("*") if file.is_file()}


def test_a_pipe_is_written_to(trained, prints, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    received = []
    reader = threading.Thread(target=lambda: received.append(pipe.read_text()), daemon=True)
    reader.start()
    assert run_fld("predict", trained.path, prints / "Alpha/Training/Live/1_1.png", "-o", pipe).status == 0
    reader.join(10)
    assert pipe.is_fifo() and received[0].endswith(",live\n")


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
def test_thin_and_huge_images_neither_end_the_batch_nor_take_much_memory(at_1000_dpi, tmp_path):
    def peak_megabytes():
        return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) / 1024

    Image.fromarray(np.tile(a_print(shape=(128, 128)), (32, 32))).save(tmp_path / "huge.bmp")
    Image.fromarray(a_print()).save(tmp_path / "print.png")
    Image.new("L", (2_000_000, 1)).save(tmp_path / "thin.png")
    for model in at_1000_dpi:
        before = peak_megabytes()
        result = run_fld("predict", model, tmp_path, "--dpi", 500, "--no-guard")
        assert rows(result).score.isna().tolist() == [True, False, True]
        assert "larger than any finger at 500 dpi" in result.err
        assert peak_megabytes() - before < 300
