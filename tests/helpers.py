import contextlib
import io
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

REPOSITORY = Path(__file__).parents[1]
QUICK = ["image_size=32", "epochs=2", "pretrained=false", "logger=csv"]
TINY = ["model=timm", "model.name=test_resnet", *QUICK]


class Result(NamedTuple):
    status: int
    out: str
    err: str


def run_fld(command, *arguments):
    """A real command, in this process to save its imports."""
    out, err, status = io.StringIO(), io.StringIO(), 0
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            import_module(f"fld.{command}").main([str(argument) for argument in arguments])
        except SystemExit as exit:
            status = exit.code or 0
            if isinstance(status, str):
                print(status, file=sys.stderr)
                status = 1
    return Result(status, out.getvalue(), err.getvalue())


def command_line(command, *arguments):
    return [sys.executable, "-m", f"fld.{command}", *map(str, arguments)]


def spawn_fld(command, *arguments, **options):
    done = subprocess.run(
        command_line(command, *arguments), capture_output=True, text=True, stdin=subprocess.DEVNULL, **options
    )
    return Result(done.returncode, done.stdout, done.stderr)


def launch(command, out, *arguments):
    """The runs of a launch that must succeed."""
    result = run_fld(command, *arguments, f"out={out}")
    assert result.status == 0, result.err
    return runs_in(out)


def runs_in(out):
    from fld.runs.folder import RunFolder

    return RunFolder.all_in(Path(out))


def results(out):
    return pd.read_csv(Path(out) / "results.csv", keep_default_na=False, na_values=[""])


def weights(run):
    import torch

    return torch.load(run.path / "model.ckpt", weights_only=True)["state_dict"]


def same_weights(first, second):
    return first.keys() == second.keys() and all(first[name].equal(second[name]) for name in first)


def a_print(seed=0, shape=(128, 112), material=None, dpi=500):
    from fld.images import prints

    random = np.random.default_rng(seed)
    return prints.draw_print(
        random, random, prints.MATERIALS.get(material, prints.LIVE), prints.SCANNERS[0], shape, dpi
    )


def score_table(live=(), subjects=None, **materials):
    rows = [(True, "", score) for score in live]
    rows += [(False, material, score) for material, scores in materials.items() for score in scores]
    table = pd.DataFrame(rows, columns=["is_bonafide", "attack_type", "score"]).astype({"score": float})
    return table.assign(subject="" if subjects is None else subjects)


def killed_once(pattern, out, *arguments):
    """Start a training launch, and kill it as soon as `pattern` matches a file in `out`."""
    command = command_line("train", *arguments, f"out={out}")
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while not any(Path(out).glob(pattern)):
            assert process.poll() is None
            time.sleep(0.005)
        process.kill()
