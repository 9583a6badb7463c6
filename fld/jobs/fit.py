"""Lightning's Trainer, set up to continue a job from its last finished epoch."""

import logging
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from lightning import Trainer
from lightning.pytorch.plugins.environments import LightningEnvironment
from lightning.pytorch.strategies import DDPStrategy
from lightning.pytorch.utilities.warnings import PossibleUserWarning
from torch import nn

from fld.console import say
from fld.data.datamodule import Examples, FingerprintData
from fld.errors import InputError
from fld.files import write_csv
from fld.jobs.hardware import Hardware, process_count
from fld.jobs.tracking import Tracker
from fld.runs.folder import RunFolder
from fld.training.callbacks import AtomicCheckpointIO, EpochRecorder, JobProgress
from fld.training.module import LivenessModule, best_epoch, is_complete

# Lightning's banner and hints are about choices that `Hardware` has made and printed.
for _name in ("lightning.pytorch", "lightning.fabric"):
    logging.getLogger(_name).setLevel(logging.ERROR)
warnings.filterwarnings("ignore", category=PossibleUserWarning)
warnings.filterwarnings("ignore", module=r"lightning\.|torchmetrics\.")


def fit(
    network: nn.Module, examples: Examples, splits: pd.Series, run: RunFolder, hardware: Hardware, tracker: Tracker
) -> int:
    """Train on the rows of `splits`, leave the chosen epoch's weights in `network`, and return that epoch."""
    config, last = run.config, run.path / "last.ckpt"
    history = _history(last)
    for row in history:
        tracker.log_epoch(row)
    if not is_complete(history, config):
        if history:
            say(f"Resuming after epoch {len(history)}")
        train_rows, val_rows = (np.array(splits.index[splits == name]) for name in ("train", "val"))
        data = FingerprintData(
            examples, train_rows, val_rows, config["batch_size"], config["seed"], len(history), hardware.workers
        )
        module = LivenessModule(network.train(), config, hardware, len(data.train_rows))
        trainer = _trainer(config, hardware, data, EpochRecorder(run.path, tracker))
        trainer.fit(module, datamodule=data, ckpt_path=last if history else None, weights_only=True)

    # Under DDP this process did not train, so the file is the one source for both cases.
    state = torch.load(last, "cpu", weights_only=True, mmap=True)
    network.load_state_dict(state["best_weights"])
    write_csv(run.path / "history.csv", pd.DataFrame(state["history"]))
    return best_epoch(state["history"])


def _history(last: Path) -> list[dict[str, float]]:
    if not last.exists():
        return []
    try:
        return torch.load(last, "cpu", weights_only=True, mmap=True)["history"]
    except Exception:  # torch raises many kinds on a damaged file
        say(f"{last} is damaged; starting this job again")
        return []


def _trainer(config: Mapping[str, Any], hardware: Hardware, data: FingerprintData, recorder: EpochRecorder) -> Trainer:
    arguments, device = dict(config["trainer"]), torch.device(hardware.device)
    processes = process_count(arguments)
    if min(config["batch_size"], len(data.train_rows)) < 2 * processes:
        raise InputError(f"each of {processes} devices needs two images of a batch: raise batch_size")
    arguments |= {"accelerator": device.type, "precision": hardware.precision}
    if processes > 1:
        if arguments["strategy"] not in ("auto", "ddp", "ddp_spawn"):
            raise InputError(f"trainer.strategy={arguments['strategy']} is not supported: use ddp")
        # Spawned, not relaunched from the command line, so that it also works inside a sweep.
        arguments["strategy"] = DDPStrategy(start_method="spawn", find_unused_parameters=True)
    else:
        arguments |= {"strategy": "auto", "devices": [device.index] if device.type == "cuda" else 1}
    if config["optimizer"].get("full_batch"):
        arguments["accumulate_grad_batches"] = len(data.batches(0, processes))
    progress = [JobProgress()] if arguments.pop("enable_progress_bar") else []
    defaults = {
        "max_epochs": config["epochs"],
        "benchmark": not arguments["deterministic"],
        "callbacks": [recorder, *progress],
        "plugins": [AtomicCheckpointIO(), LightningEnvironment()],  # under Slurm too, a job is one task
        "default_root_dir": recorder.folder,
        "logger": False,
        "enable_progress_bar": False,
        "enable_model_summary": False,
        "num_sanity_val_steps": 0,
        "use_distributed_sampler": False,
    }
    return Trainer(**defaults | arguments)
