"""One training job, from its folder to its scores and model."""

import time
from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from lightning.pytorch.loggers import Logger

from fld.data.datamodule import FingerprintData
from fld.inference.checkpoint import TrainedModel
from fld.jobs.assembly import build_data, build_module, portable_architecture, starting_network, uses_features
from fld.jobs.fit import Fit
from fld.jobs.folds import cross_validate, final_fit
from fld.jobs.guarding import fit_guard
from fld.jobs.hardware import set_up
from fld.jobs.pruning import Pruning
from fld.jobs.scoring import score_rows
from fld.jobs.trainer import configured_callbacks
from fld.machine import Share
from fld.models.network import Network
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome, materials_in_training, scored_samples


def train(run: RunFolder, loggers: Sequence[Logger], share: Share) -> Outcome:
    config, samples = run.config, run.samples()
    network, parent = starting_network(config)
    hardware = set_up(run, share, network, reads_images=not uses_features(config, network))
    hardware.place(network)
    data = build_data(config, samples, network, hardware)

    callbacks = configured_callbacks(config)
    if config["prune"]:
        callbacks.append(Pruning.of(run))
    fit, out_of_fold = Fit(config, hardware, run.path, loggers, callbacks), None
    started = time.perf_counter()
    if config["cv"]:
        epochs, out_of_fold = cross_validate(fit, network, data)
        fit = final_fit(fit, epochs)
    module = build_module(config, network, data, hardware)
    epoch = fit.run(module, data).epoch
    training_seconds = round(time.perf_counter() - started, 2)

    hardware.place(network)
    outcome = score_and_save(run, network, data, parent, out_of_fold)
    outcome.facts |= {"epoch": epoch, "training_seconds": training_seconds}
    return outcome


def score_and_save(
    run: RunFolder,
    network: Network,
    data: FingerprintData,
    parent: TrainedModel | None,
    out_of_fold: pd.Series | None = None,
) -> Outcome:
    """Score the validation and test images, fit the threshold, and write model.ckpt."""
    samples = data.samples
    held_out = np.concatenate([data.rows("val"), data.rows("test")])
    scores = pd.concat([out_of_fold, score_rows(network, data.images, held_out, data.examples.features)])
    materials = {*materials_in_training(samples), *(parent.materials if parent else [])}
    outcome = Outcome.fitted(scored_samples(samples, scores), run.config["threshold"], materials)
    changes = data.examples.augmentation, run.config["augmentation"]
    guard, refused = fit_guard(samples, data.images, data.rows("train"), scores.index.to_numpy(), *changes)
    outcome.add_refusals(refused)

    training = samples[samples.split == "train"]
    marks = run.job.marks + (parent.marks_on(samples) if parent else [])
    TrainedModel(
        network=network,
        architecture=portable_architecture(run.config["model"], network),
        dpi=float(training.dpi.mode()[0]),
        threshold=outcome.threshold,
        materials=sorted(materials),
        training_images=sorted({*training.pixel_digest, *(parent.training_images if parent else [])}),
        is_synthetic="synthetic" in marks,
        marks=[mark for mark in marks if mark == "debug"],
        guard=guard,
    ).save(run.path / "model.ckpt")
    outcome.facts |= {"parameters": sum(map(torch.numel, network.parameters())), "marks": marks}
    return outcome
