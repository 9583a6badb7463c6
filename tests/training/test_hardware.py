import multiprocessing
import re
import shlex
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import lightning
import numpy as np
import pytest
import timm
import torch
from lightning.pytorch.plugins import MixedPrecision

import fld
from fld.jobs import hardware
from fld.jobs.assembly import build_module
from fld.jobs.trainer import SyncBatchNorm
from fld.launch.request import Request
from fld.machine import Share
from fld.models import forward
from tests.helpers import REPOSITORY, killed_once, launch, run_fld, runs_in


def settings(*overrides):
    return Request("train", overrides).jobs()[0].values


def chosen_on(device, monkeypatch, *overrides):
    from fld.inference.checkpoint import build_network

    monkeypatch.setattr(hardware, "_device", lambda trainer, share: torch.device(device))
    config = settings("pretrained=false", "trainer.precision=16-mixed", *overrides)
    return hardware.choose(config, Share(), build_network(config["model"]), reads_images=True)


def test_sgd_under_fp16_survives_a_skipped_first_step(tiny, monkeypatch):
    job = [*tiny, "optimizer=sgd", "lr=0.01"]
    built, data = fld.build(*job)
    module = build_module(settings(*job), built.network, data, chosen_on("cuda", monkeypatch, "model=resnet34"))
    overflows = iter([float("inf")])
    module.network.head.register_forward_hook(lambda _, given, logits: logits * next(overflows, 1))
    scaler = torch.amp.GradScaler("cpu", init_scale=4)
    options = {"logger": False, "enable_checkpointing": False, "enable_progress_bar": False, "num_sanity_val_steps": 0}
    trainer = lightning.Trainer(
        max_epochs=1, accelerator="cpu", plugins=[MixedPrecision("16-mixed", "cpu", scaler)], **options
    )
    trainer.fit(module, data)
    (optimizer,) = trainer.optimizers
    assert scaler.get_scale() == 2 and not optimizer.defaults["fused"]
    assert all(state["momentum_buffer"].abs().max() < 100 for state in optimizer.state.values())
    assert trainer.callback_metrics["train/loss"].isfinite()


@pytest.mark.parametrize(
    ("model", "channels_last"),
    [("model=inception_v3", False), ("model=resnet34 pool=avg model.pool_stem=true", False), ("model=resnet34", True)],
)
def test_padded_average_pools_are_not_channels_last_on_cuda(monkeypatch, model, channels_last):
    assert chosen_on("cuda", monkeypatch, *model.split()).channels_last == channels_last


def test_workers_fit_into_shared_memory(monkeypatch):
    monkeypatch.setattr(hardware, "usable_cores", lambda: 16)
    for free, workers in ((64 * 2**20, 1), (2**32, 8)):
        monkeypatch.setattr(hardware.shutil, "disk_usage", lambda path, free=free: SimpleNamespace(free=free))
        assert chosen_on("cuda", monkeypatch, "model=resnet34").workers == workers


def test_auto_takes_apples_gpu_and_says_why_it_falls_back_to_the_cpu(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(hardware, "_gpu_obstacle", lambda: "the driver is too old")
    assert "Using the CPU, because the driver is too old" in run_fld("train", *tiny, f"out={tmp_path}").err
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    assert hardware.choose(settings(), Share(), None, reads_images=False).device == "mps"


def test_scoring_halves_its_batch_until_it_fits():
    sizes = []

    def small_device(batch):
        sizes.append(len(batch))
        if len(batch) > 1:
            raise torch.OutOfMemoryError
        return batch * 2

    outputs = forward.run_in_batches(torch.nn.Linear(1, 1), torch.arange(6.0), part=small_device)
    assert list(outputs) == [0, 2, 4, 6, 8, 10] and sizes[:3] == [4, 2, 1]


def test_synchronised_batchnorm_keeps_timms_activations_and_a_frozen_mode():
    network, image = timm.create_model("test_efficientnet").eval(), torch.rand(2, 3, 32, 32)
    expected, names = network(image), set(network.state_dict())
    converted = SyncBatchNorm().apply(network)
    assert any(isinstance(module, torch.nn.SyncBatchNorm) for module in converted.modules())
    assert converted(image).allclose(expected) and set(converted.state_dict()) == names


@pytest.mark.scale
@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_give_the_same_batches_under_every_start_method(tiny, monkeypatch, method):
    monkeypatch.setattr(multiprocessing, "get_start_method", lambda: method)
    alone, helped = (fld.build(*tiny, f"hardware.workers={count}")[1].train_dataloader() for count in (0, 1))
    assert helped.multiprocessing_context.get_start_method() == method
    assert all(first.pixels.equal(second.pixels) for first, second in zip(alone, helped, strict=True))


@pytest.mark.scale
def test_every_command_on_a_second_device(tiny, tmp_path):
    job = [*tiny, "model=resnet34_dual", "trainer.precision=32", "hardware.workers=0", "pool=max", "dropout=0"]
    job += ["hardware.fused_optimizer=false", "optimizer=sgd", "epochs=4", "callbacks=ema", "balance=true"]
    (on_cpu,) = launch("train", tmp_path / "cpu", *job)
    killed_once("*/last.ckpt", tmp_path / "resumed", *job)
    data, run = [*tiny[:4], "logger=csv"], f"{tmp_path}/resumed"
    small = [*data, "pretrained=false", "hardware.fused_optimizer=false", "hardware.workers=0"]
    commands = [
        ["train", *job, f"out={run}"],
        [
            "train",
            *small,
            "model.name=test_efficientnet",
            "image_size=32",
            "epochs=1",
            "cv=2",
            f"out={tmp_path}/frozen",
        ],
        ["train", "-m", *small, "model=native_patch,texture", "debug=smoke", f"out={tmp_path}/whole"],
        ["probe", *data, f"init={run}", f"out={tmp_path}/probe"],
        ["evaluate", f"run={run}", "logger=csv", f"out={tmp_path}/evaluate"],
        ["explain", run, "--count", "1"],
    ]
    program = [sys.executable, "-m", "tests.second_device", *map(shlex.join, commands)]
    done = subprocess.run(program, capture_output=True, text=True, cwd=REPOSITORY)
    assert done.returncode == 0, done.stderr[-3000:]
    assert "Resuming after epoch" in done.stderr
    assert all(int(count) > 100 for count in re.findall(r"on the device: \w+ (\d+)", done.stdout)[:5])

    (resumed,), (evaluated,) = runs_in(run), runs_in(tmp_path / "evaluate")
    is_close = partial(np.allclose, atol=1e-4)
    assert resumed.config["environment"]["device"] == "second:0"
    assert is_close(resumed.scores().score, on_cpu.scores().score)
    assert is_close(evaluated.scores().score, on_cpu.scores().query("split == 'test'").score)
    assert run_fld("export", run).status == 0
    assert is_close(
        fld.load(resumed.path / "model.onnx", guard=False).score(on_cpu.scores().path), on_cpu.scores().score
    )
