import os
import subprocess
import sys
from functools import partial

import lightning
import numpy as np
import pandas as pd
import pytest
import timm
import torch
from torch.nn.functional import binary_cross_entropy_with_logits as bce

import fld
from fld.training.losses import FocalLoss, spoof_loss
from fld.training.module import LivenessModule
from tests.helpers import a_print, launch, run_fld, same_weights, weights

CALLBACKS = "lightning.pytorch.callbacks"


def logged(run):
    (file,) = run.path.rglob("metrics.csv")
    return pd.read_csv(file)


def test_lightnings_callbacks_run_beside_ours(tiny, tmp_path):
    callbacks = [
        f"+callbacks.rate._target_={CALLBACKS}.LearningRateMonitor",
        f"+callbacks.stop={{_target_:{CALLBACKS}.EarlyStopping,monitor:val/loss,min_delta:9,patience:2}}",
        f"+callbacks.keep={{_target_:{CALLBACKS}.ModelCheckpoint,monitor:val/loss}}",
    ]
    (run,) = launch("train", tmp_path, *tiny, *callbacks, "epochs=10", "schedule=cosine", "trainer.log_every_n_steps=1")
    assert len(run.history()) == 3
    rates = logged(run)["lr-Adam"].dropna().to_numpy()
    assert np.allclose(rates[:4], [5e-5, 1e-4, 1e-4, 1e-4 * (1 + np.cos(np.pi / 28)) / 2])
    assert logged(run)["val/loss"].dropna().tolist() == pytest.approx(run.history().val_loss.tolist())
    (kept,) = run.path.glob("checkpoints/*.ckpt")
    assert f"epoch={run.history().val_loss.idxmin()}" in kept.name
    assert LivenessModule.load_from_checkpoint(kept)(torch.from_numpy(a_print())[None]).shape == (1,)


@pytest.mark.parametrize("split", ["official", "random_80_20"])
def test_averaged_weights_are_the_ones_scored_and_saved(tiny, tmp_path, split):
    """An average that never decays stays at the weights after the first step."""
    job = [*tiny, f"split={split}", "lr=0.01"]
    (averaged,) = launch("train", tmp_path / "a", *job, "callbacks=ema", "callbacks.ema.decay=1.0")
    (one_step,) = launch("train", tmp_path / "b", *job, "+trainer.max_steps=1")
    assert same_weights(weights(averaged), weights(one_step))
    assert np.allclose(averaged.scores().score, one_step.scores().score)


def test_an_epoch_that_was_not_validated_is_never_kept(tiny, tmp_path):
    (run,) = launch("train", tmp_path, *tiny, "epochs=3", "+trainer.check_val_every_n_epoch=2", "trainer.precision=32")
    assert run.metrics["epoch"] == 2
    assert run.history().val_loss.isna().tolist() == [True, False, True]
    assert run.history().val_loss[1] == pytest.approx(run.metrics["val"]["loss"], abs=1e-5)


def test_monitor_picks_the_epoch(tiny, tmp_path):
    for run in launch("train", tmp_path, "-m", *tiny, "epochs=5", "lr=0.02", "monitor=loss,auc"):
        history, is_loss = run.history(), run.config["monitor"] == "loss"
        order = (
            history.sort_values("val_loss")
            if is_loss
            else history.sort_values(["val_auc", "val_loss"], ascending=[False, True])
        )
        assert run.metrics["epoch"] == order.epoch.iloc[0]


def test_overfitting_one_batch_and_profiling(tiny, tmp_path):
    job = [*tiny, "augment=false", "dropout=0", "pool=avg", "lr=0.01", "trainer.precision=32"]
    (run,) = launch("train", tmp_path / "a", *job, "debug=overfit", "epochs=25")
    assert run.history().step.iloc[-1] == 24 and run.history().train_loss.iloc[-1] < 0.05
    (run,) = launch("train", tmp_path / "b", *tiny, "+trainer.profiler=simple")
    assert "training_step" in (run.path / "fit-profile.txt").read_text()
    assert "Trainer has no argument colour" in run_fld("train", *tiny, "+trainer.colour=red", f"out={tmp_path}/c").err


def test_load_from_checkpoint_opens_a_runs_model(trained):
    from PIL import Image

    module, row = LivenessModule.load_from_checkpoint(trained.path / "model.ckpt"), trained.scores().iloc[0]
    logit = module(torch.from_numpy(np.array(Image.open(row.path)))[None])
    assert torch.sigmoid(-logit).item() == pytest.approx(row.score, abs=1e-5)


def test_the_datamodule_needs_no_trainer_and_holds_no_network(tiny):
    import pickle

    module, data = fld.build(*tiny, "batch_size=4")
    data.setup("fit")
    loaders = [data.train_dataloader(), data.val_dataloader(), data.test_dataloader(), data.predict_dataloader()]
    assert [sum(len(batch.row) for batch in loader) for loader in loaders] == [36, 6, 24, 24]
    batch = next(iter(loaders[0]))
    assert (batch.pixels.dtype, batch.pixels.shape) == (torch.uint8, (4, 128, 112))
    assert b"torch.nn" not in pickle.dumps(loaders[0].dataset)
    assert module.outputs(batch).embedding.shape == (4, 128)


def test_a_module_from_plain_arguments_learns_under_a_stock_trainer(tiny):
    built, data = fld.build(*tiny, "augment=false")
    schedule = partial(torch.optim.lr_scheduler.StepLR, step_size=1, gamma=0.5)
    module = LivenessModule(built.network, FocalLoss(2), partial(torch.optim.SGD, lr=0.4), schedule)
    trainer = lightning.Trainer(max_epochs=2, logger=False, enable_checkpointing=False, enable_progress_bar=False)
    trainer.fit(module, data)
    assert trainer.optimizers[0].param_groups[0]["lr"] == 0.1
    assert {"train/loss", "val/ace", "val/eer", "val/bpcer100"} <= set(trainer.callback_metrics)


def test_one_call_runs_a_launch(tiny, tmp_path):
    table = fld.run(*tiny, "lr=0.01,1e30", f"out={tmp_path}")
    assert table.status.tolist() == ["finished", "failed"] and (table.folder[0] / "model.ckpt").exists()
    with pytest.raises(ValueError, match="no job uses epoch"):
        fld.run("epoch=3")


def test_the_two_heads_each_see_their_own_images():
    logits = torch.tensor([[0.3, -1.0], [2.0, 7.0], [-5.0, 0.5]], requires_grad=True)  # live, real spoof, imitation
    loss = spoof_loss(bce, logits, torch.tensor([False, True, True]), torch.tensor([False, False, True]))
    softplus = torch.nn.functional.softplus
    assert loss.item() == pytest.approx(softplus(torch.tensor([0.3, -1.0, -2.0, -0.5])).sum().item() / 3)
    loss.backward()
    assert logits.grad.sign().tolist() == [[1, 1], [-1, 0], [0, -1]]


def test_balance_gives_both_classes_the_same_weight(tiny):
    module, data = fld.build(*tiny, "balance=true", "split=cross_material", "split.material=[latex,gelatin]")
    is_spoof = torch.from_numpy(~data.samples.is_bonafide.to_numpy()[data.rows("train")])
    logit = torch.zeros((), requires_grad=True)
    spoof_loss(
        bce, logit.expand(len(is_spoof)), is_spoof, torch.zeros_like(is_spoof), 0, module.class_weights
    ).backward()
    assert is_spoof.float().mean() == 0.25 and logit.grad.item() == pytest.approx(0, abs=1e-7)


def test_focal_loss_fades_by_how_right_an_image_is():
    logits, targets = torch.tensor([np.log(3.0)]).float(), torch.ones(1)
    assert FocalLoss(2)(logits, targets).item() == pytest.approx(0.25**2 * -np.log(0.75))


def test_backbone_weights_from_a_file_are_known_by_their_content(tiny, tmp_path):
    stored = timm.create_model("test_resnet").state_dict()
    for name in ("a.pth", "copy.pth"):
        torch.save(stored, tmp_path / "a.pth")
        (tmp_path / "a.pth").rename(tmp_path / name)
        (run,) = launch("train", tmp_path / "out", *tiny, f"pretrained={tmp_path / name}", "freeze=true")
    assert weights(run)["backbone.net.conv1.0.weight"].equal(stored["conv1.0.weight"])
    assert str(tmp_path).encode() not in (run.path / "model.ckpt").read_bytes()


@pytest.mark.parametrize(
    "source",
    [
        ["model.name=hf-hub:timm/resnet18.a1_in1k"],
        ["model.name=resnet18.tv_in1k", "pretrained=hf-hub:timm/resnet18.a1_in1k"],
    ],
)
def test_backbone_weights_from_the_hub(tiny, tmp_path, source):
    (run,) = launch("train", tmp_path, *tiny, "pretrained=true", *source, "freeze=true", "augment=false", "epochs=1")
    published = timm.create_model("resnet18.a1_in1k", pretrained=True).conv1.weight
    assert weights(run)["backbone.net.conv1.weight"].equal(published)
    assert "hf-hub" not in str(torch.load(run.path / "model.ckpt")["architecture"])


def test_importing_fld_silences_nothing():
    program = """
import logging, pkgutil, warnings, importlib
import lightning, pandas, timm, torchmetrics
import fld
for module in pkgutil.walk_packages(fld.__path__, "fld."):
    source = open(importlib.util.find_spec(module.name).origin).read()
    assert not [line for line in source.splitlines() if line.startswith(("warnings.", "logging."))], module.name
before = list(warnings.filters), logging.getLogger("lightning.pytorch").level
import fld.train, fld.jobs.train, fld.training.module, fld.images.decoding
assert (warnings.filters, logging.getLogger("lightning.pytorch").level) == before
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, env=os.environ)
    assert done.returncode == 0, done.stderr
