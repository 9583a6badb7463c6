import numpy as np
import pytest
import torch
from scipy.spatial.distance import cdist
from sklearn.linear_model import Ridge

import fld
from fld.data.attacks import Attacks
from fld.images.changes import shade
from fld.images.decoding import decode, read_bytes
from fld.inference.checkpoint import TrainedModel
from fld.inference.saliency import saliency
from fld.models.texture import Texture
from fld.models.texture_distance import LiveDistance
from fld.models.texture_statistics import finger_weights, logarithm
from tests.helpers import a_print, launch, run_fld


@pytest.fixture(scope="module")
def run(prints, tmp_path_factory):
    data = ["data=folder", f"data.root={prints}", "data.sensor=Alpha"]
    return launch("train", tmp_path_factory.mktemp("texture"), *data, "model=texture", "cv=2", "logger=csv")[0]


def untrained(**changes):
    arguments = {"blocks": 2, "penalty": 0.1, "rank": 8, "rejected_share": 0.01, "dropout": 0} | changes
    return Texture(arguments.pop("name", "mobilenetv3_large_100"), False, **arguments).eval()


def test_the_logarithm_is_that_of_the_eigenvalues():
    torch.manual_seed(0)
    rotation, variances = torch.linalg.qr(torch.randn(40, 40)).Q, torch.logspace(0, 1.5, 40)
    found = rotation.T @ logarithm((rotation * variances @ rotation.T)[None])[0] @ rotation
    offsets = found - variances.log2().diag()
    assert torch.allclose(offsets, offsets[0, 0] * torch.eye(40), atol=0.25)
    assert logarithm(torch.zeros(1, 6, 6)).isfinite().all()


def test_a_straight_edge_is_no_part_of_the_fingers_inside():
    image = torch.zeros(1, 1, 128, 128)
    image[..., 63:] = 1
    whole, inside = finger_weights(image)[0]
    assert whole.max() > 0.9 and inside.max() < 0.001


def test_the_distance_is_mahalanobis_and_rejects_its_share_of_new_subjects():
    torch.manual_seed(0)
    subjects = torch.arange(600).repeat_interleave(5)
    prints = (torch.randn(600, 12)[subjects] + 0.3 * torch.randn(3000, 12)) @ (
        torch.eye(12) + 0.1 * torch.randn(12, 12)
    )
    known, new, distance = prints[:1500], prints[1500:], LiveDistance(12, 12)
    distance.fit(known, subjects[:1500], 0.1)
    exact = cdist(new, known.mean(0)[None], "mahalanobis", VI=np.linalg.inv(np.cov(known.T)))[:, 0] ** 2 / 12
    assert distance.squared_distance(new).numpy() == pytest.approx(exact, rel=0.03)
    assert (distance(new) > 0).float().mean() == pytest.approx(0.1, abs=0.04)


def test_the_closed_form_is_ridge_regression_even_with_one_subject():
    torch.manual_seed(0)
    network, is_spoof = untrained(), torch.arange(60) % 2 == 1
    features = torch.randn(60, sum(network.sizes)) + 0.2 * is_spoof[:, None]
    network.start_from(features, is_spoof, torch.zeros(60, dtype=bool), torch.zeros(60, dtype=int))
    texture = (features[:, : network.sizes[0]] - network.mean) / network.spread
    ridge = Ridge(alpha=0.1 * 60).fit(texture, is_spoof)
    assert np.corrcoef(ridge.coef_, network.head.weight[0].detach())[0, 1] > 0.9999
    assert torch.equal(network.decide(features) > 0, is_spoof)


@pytest.mark.parametrize("changes", [{"name": "resnet18"}, {"blocks": 9}, {"penalty": 0}, {"rejected_share": 1}])
def test_impossible_settings_are_refused(changes):
    with pytest.raises(fld.errors.InputError):
        untrained(**changes)


def test_attacks_imitate_live_prints_and_dim_spoofs_at_any_resolution():
    attacks, random, pixels = Attacks(1, [0.5, 0.5]), np.random.default_rng(0), a_print()
    dimmed = attacks(pixels, 500, True, random)
    assert np.array_equal(dimmed, shade(pixels, gain=0.5)) or np.array_equal(dimmed, shade(pixels, ink=0.5))
    usual = attacks(pixels, 500, False, np.random.default_rng(1))
    fine = attacks(pixels.repeat(2, 0).repeat(2, 1), 1000, False, np.random.default_rng(1))
    assert np.abs(fine[::2, ::2] - usual.astype(int)).max() <= 1 < np.abs(usual - pixels.astype(int)).mean()


def test_the_recipe_learns_and_rejects_what_it_never_saw(run):
    assert run.metrics["test"]["auc"] > 0.9 and run.metrics["parameters"] < 100_000
    detector, random = fld.load(run.path, guard=False), np.random.default_rng(0)
    live = [decode(read_bytes(path)) for path in run.samples().query("split == 'test' and is_bonafide").path]
    assert np.median(detector.score(live)) > 0.5
    imitations = [Attacks(1, [])(pixels, 500, False, random) for pixels in live]
    assert np.median(detector.score(imitations)) < 0.5
    grating = np.tile(128 + 100 * np.sin(np.arange(128) / 1.4), (128, 1)).astype(np.uint8)
    assert (detector.score([grating, shade(live[0], gain=0.4), 255 - live[0]]) < 0.5).all()


def test_the_export_gives_the_runs_scores(run, tmp_path):
    assert run_fld("export", run.path, "-o", tmp_path / "model.onnx").status == 0
    scores = run.scores().query("split == 'test'")
    exported = fld.load(tmp_path / "model.onnx", guard=False).score(scores.path.tolist())
    assert exported == pytest.approx(scores.score.to_numpy(), abs=1e-3)


def test_the_liveness_map_tells_the_halves_of_a_spliced_print_apart(run):
    samples = run.samples().query("split == 'train'")
    live, spoof = (decode(read_bytes(samples.path[samples.is_bonafide == side].iloc[0])) for side in (True, False))
    evidence = saliency(TrainedModel.load(run.path / "model.ckpt").network, np.hstack([live, spoof]), 500).evidence
    left, right = np.hsplit(evidence, 2)
    assert evidence.shape == (128, 224) and left.mean() < right.mean()


def test_a_large_batch_from_the_run_folder_goes_through_onnx_runtime(run):
    detector, pixels = fld.load(run.path), a_print()
    in_torch = detector.read(pixels, 500).score
    detector.expect(1000)
    assert detector.read(pixels, 500).score == pytest.approx(in_torch, rel=1e-2)
    assert all(detector._sessions.values()) and detector._sessions


def test_a_sweep_over_the_fit_reuses_the_cached_views(run, prints, tmp_path, monkeypatch):
    monkeypatch.setattr(Attacks, "__call__", lambda *_: pytest.fail("a view was made again"))
    data = ["data=folder", f"data.root={prints}", "data.sensor=Alpha", "cv=2", "logger=csv"]
    (other,) = launch("train", tmp_path, *data, "model=texture", "model.penalty=5", "model.rejected_share=0.05")
    assert other.metrics["test"]["loss"] != run.metrics["test"]["loss"]
