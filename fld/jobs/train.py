"""One training job, from its folder to its scores and model."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from hydra.utils import instantiate

from fld.data.datamodule import Examples
from fld.data.inputs import Features, Images
from fld.errors import InputError
from fld.images.cache import ArrayCache
from fld.inference.checkpoint import TrainedModel, build_network
from fld.inference.scoring import score_samples, usable_samples
from fld.jobs.fit import fit
from fld.jobs.hardware import set_up
from fld.jobs.tracking import Tracker
from fld.machine import Share
from fld.models.network import Network, PooledNetwork
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome, materials_in_training
from fld.samples.loading import USUAL_DPI


def train(run: RunFolder, tracker: Tracker, share: Share) -> Outcome:
    config, samples = run.config, run.samples()
    network, parent = starting_network(config)
    if config["freeze"]:
        if network.has_untrained_backbone_layers and not parent:
            raise InputError(
                "freeze=true would fix the attention blocks at random weights: start from a run with init="
            )
        network.freeze_backbone()
    reuses_features = config["freeze"] and config["cache"]["features"] and not config["augment"]
    extractor, trained = (
        network.split_at_cache() if reuses_features and isinstance(network, PooledNetwork) else (None, network)
    )
    hardware = set_up(run, share, trained, reads_images=extractor is None)
    hardware.place(network)

    images = Images(samples, ArrayCache(config["cache"]["gigabytes"]), network, USUAL_DPI)
    usable = usable_samples(samples, images)
    source = Features(images, extractor, usable.index.tolist()) if extractor else images
    examples = Examples(
        source,
        is_spoof=~samples.is_bonafide.to_numpy(),
        patches=instantiate(config["patches"]),
        augmentation=instantiate(config["augmentation"], _convert_="all") if config["augment"] else None,
    )
    started = time.perf_counter()
    epoch = fit(trained, examples, usable.split, run, hardware, tracker)
    training_seconds = round(time.perf_counter() - started, 2)
    hardware.place(network)

    scores = score_samples(trained, source, samples[samples.split != "train"], usable.index)
    materials = {*materials_in_training(samples), *(parent.materials if parent else [])}
    outcome = Outcome.fitted(scores, config["threshold"], materials)
    training = samples[samples.split == "train"]
    marks = run.job.marks + (parent.marks_on(samples) if parent else [])
    TrainedModel(
        network=network,
        architecture=config["model"],
        dpi=float(training.dpi.fillna(USUAL_DPI).mode()[0]),
        threshold=outcome.threshold,
        materials=sorted(materials),
        training_images=sorted({*training.pixel_digest, *(parent.training_images if parent else [])}),
        is_synthetic="synthetic" in marks,
    ).save(run.path / "model.ckpt")
    outcome.facts |= {
        "epoch": epoch,
        "training_seconds": training_seconds,
        "parameters": sum(map(torch.numel, network.parameters())),
        "marks": marks,
    }
    return outcome


def starting_network(config: Mapping[str, Any]) -> tuple[Network, TrainedModel | None]:
    """The configured network, with the weights of the run that `init` names, if any."""
    parent = TrainedModel.load(Path(config["init"])) if config["init"] else None
    torch.manual_seed(config["seed"])
    network = build_network(config["model"], pretrained=False if parent else None)
    if parent:
        try:
            network.load_state_dict(parent.network.state_dict())
        except RuntimeError:
            raise InputError(
                f"init holds another architecture ({parent.architecture.get('name')}) than this model"
            ) from None
    return network, parent
