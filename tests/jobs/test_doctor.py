import getpass
import platform
import re
import shutil
from pathlib import Path

import pytest

from fld.jobs import machine_checks, rehearsal
from tests.helpers import run_fld, spawn_fld


def lines(output):
    return {line[8:23].strip(): (line[:8].strip(), line[23:]) for line in output.splitlines()}


@pytest.mark.scale
def test_a_sound_machine_trains_resumes_and_exports(tmp_path):
    result = spawn_fld("doctor", cwd=tmp_path)
    assert result.status == 0, result.out + result.err
    found = lines(result.out)
    assert found["resuming"] == ("ok", "stopped after epoch 1, and went on to epoch 3")
    assert found["export"][0] == "ok" and int(found["speed"][1].split()[0]) > 0
    assert "/" not in result.out + result.err and not list(tmp_path.iterdir())


def test_each_fault_is_named_with_its_remedy_and_nothing_private(tmp_path, monkeypatch):
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'Tesla V100, 7.0, 530.30.02'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr("torch.version.cuda", "13.0")
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    monkeypatch.setenv("FLD_CACHE", str(tmp_path / "nvidia-smi/cache"))
    monkeypatch.setattr(machine_checks, "SHARED_MEMORY", tmp_path)
    small_disk = shutil.disk_usage(tmp_path)._replace(free=64 << 20)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: small_disk)
    monkeypatch.setattr(rehearsal, "_TRAINING", ["data=folder", f"data.root={tmp_path}/gone"])

    result = run_fld("doctor")
    found = lines(result.out)
    assert result.status == 1 and "see GPU, training" in result.err
    assert found["GPU"][0] == "FAILED" and re.search(r"pip install torch==\S+\+cu126", found["GPU"][1])
    assert found["shared memory"][0] == "warning" and "--shm-size" in found["shared memory"][1]
    assert found["cache"][0] == "warning" and "FLD_CACHE" in found["cache"][1]
    assert found["training"][0] == "FAILED" and "<path>" in found["training"][1]
    assert tmp_path.name not in result.out


def test_errors_lose_their_paths_and_names(monkeypatch):
    monkeypatch.setattr(getpass, "getuser", lambda: "mina")
    monkeypatch.setattr(platform, "node", lambda: "lab7.example.org")
    monkeypatch.setattr(Path, "home", lambda: Path("/home/Mina Harker"))
    error = r"Mina on lab7 cannot determine /home/Mina Harker/x or 'C:\Users\M Harker\y'"
    assert rehearsal.anonymous(error) == "<name> on <name> cannot determine <path> or <path>"
