"""A stand-in nvidia-smi describes the card, and torch is told which build it is."""

import pytest
import torch

from fld.jobs.gpu_check import why_no_gpu

CUDA_13_CODE = ["sm_75", "sm_80", "sm_86", "sm_90", "sm_100", "sm_120", "compute_120"]


@pytest.fixture
def machine(tmp_path, monkeypatch):
    def set_up(answer, status=0, cuda="13.0", is_seen=False, code=CUDA_13_CODE):
        (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{answer}'\nexit {status}\n")
        (tmp_path / "nvidia-smi").chmod(0o755)
        monkeypatch.setattr(torch.version, "cuda", cuda)
        monkeypatch.setattr(torch.cuda, "is_available", lambda: is_seen)
        monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: code if is_seen else [])

    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    return set_up


def test_nothing_is_said_without_a_card_or_with_one_that_works(machine):
    assert why_no_gpu() is None
    machine("No devices were found", status=6)
    assert why_no_gpu() is None
    machine("NVIDIA GeForce RTX 4090, 8.9, 580.65.06", is_seen=True)
    assert why_no_gpu() is None


@pytest.mark.parametrize(
    ("answer", "build", "cause", "tag"),
    [
        ("NVIDIA A100, 8.0, 535.104.05", {}, "driver 580 or later, and this one is 535", "cu126"),
        ("Tesla V100, 7.0, 580.65.06", {"is_seen": True}, "no code for the Tesla V100", "cu126"),
        ("NVIDIA GeForce RTX 3060, 8.6, 581.15", {"cuda": None}, "built without CUDA", "cu130"),
        ("NVIDIA GeForce RTX 3060, 8.6, 560.94", {"cuda": None}, "built without CUDA", "cu126"),
        ("NVIDIA GeForce RTX 5090, 12.0, 570.86", {}, "Update the driver to 580", "cu130"),
        ("RTX 5090, 12.0, 580.1", {"cuda": "12.6", "is_seen": True, "code": ["sm_86", "sm_90a"]}, "no code", "cu130"),
    ],
)
def test_a_mismatch_comes_with_the_command_that_mends_it(machine, answer, build, cause, tag):
    machine(answer, **build)
    reason = why_no_gpu()
    assert cause in reason and reason.endswith(f"/whl/{tag}")
    assert f"pip install torch=={torch.__version__.split('+')[0]}+{tag} torchvision==" in reason


def test_causes_that_no_wheel_mends(machine, monkeypatch):
    machine("Failed to initialize NVML: Driver/library version mismatch", status=18)
    assert "reboot" in why_no_gpu()
    machine("NVIDIA H100, 9.0, 580.65.06")
    assert "cannot start CUDA" in why_no_gpu()
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert "CUDA_VISIBLE_DEVICES" in why_no_gpu()
