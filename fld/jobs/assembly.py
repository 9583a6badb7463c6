"""From a job's config to its network, DataModule and LightningModule."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import torch
from hydra.utils import instantiate

from fld.data.datamodule import FingerprintData
from fld.data.examples import Augmentation
from fld.errors import InputError
from fld.images.cache import ArrayCache
from fld.inference.checkpoint import TrainedModel, build_network
from fld.jobs.features import feature_table
from fld.jobs.hardware import Hardware
from fld.models.backbone import without_the_hub
from fld.models.network import Network
from fld.training.module import LivenessModule

Config = Mapping[str, Any]
_FUSABLE = (torch.optim.Adam, torch.optim.AdamW, torch.optim.SGD)


def starting_network(config: Config) -> tuple[Network, TrainedModel | None]:
    """The configured network, with the weights of the run that `init` names, if any."""
    parent = TrainedModel.load(Path(config["init"])) if config["init"] else None
    torch.manual_seed(config["seed"])
    network = build_network(config["model"], pretrained=False if parent else None)
    if parent:
        try:
            network.load_state_dict(parent.network.state_dict())
        except RuntimeError:
            name = parent.architecture.get("name")
            raise InputError(f"init holds another architecture ({name}) than this model") from None
    if config.get("freeze"):
        if network.has_untrained_backbone_layers and not parent:
            raise InputError(
                "freeze=true would fix the attention blocks at random weights: start from a run with init="
            )
        network.freeze_backbone()
    return network, parent


def uses_features(config: Config, network: Network) -> bool:
    """Whether the backbone gives the same output in every epoch."""
    has_new_inputs = config["patches"] or (config["augment"] and not config["views"])
    return bool(config["freeze"] and config["cache"]["features"] and network.can_cache and not has_new_inputs)


def build_data(config: Config, samples: pd.DataFrame, network: Network, hardware: Hardware) -> FingerprintData:
    augmentation = _augmentation(config["augmentation"]) if config["augment"] else None
    data = FingerprintData(
        samples,
        ArrayCache(config["cache"]["gigabytes"]),
        config["batch_size"],
        config["seed"],
        augmentation,
        patches=instantiate(config["patches"]),
        views=(config["views"] or 0) if augmentation else 0,
        workers=hardware.workers,
        attacks=instantiate(config["attacks"]),
    )
    if uses_features(config, network):
        rows, changes = np.flatnonzero(data.is_usable), [config["augmentation"], config["attacks"]]
        data.examples.features = feature_table(
            network, network.extract, data.examples, rows, data.rows("train"), changes
        )
    return data


def build_module(config: Config, network: Network, data: FingerprintData, hardware: Hardware) -> LivenessModule:
    optimizer, schedule = dict(config["optimizer"]), dict(config["schedule"] or {})
    full_batch, interval = optimizer.pop("full_batch", False), schedule.pop("interval", None)
    module = instantiate(config["module"], _partial_=True, _convert_="all")(
        network=network.train(),
        loss=instantiate(config["loss"], _convert_="all"),
        optimizer=_optimizer(optimizer, config["lr"], hardware),
        schedule=instantiate(schedule, _partial_=True, _convert_="all") if schedule else None,
        schedule_interval=interval,
        label_smoothing=config["label_smoothing"],
        class_weights=_equal_class_weights(data) if config["balance"] else None,
        full_batch=full_batch,
        threshold=config["threshold"],
    )
    module.architecture = portable_architecture(config["model"], network)
    return module


def _augmentation(config: Config) -> Augmentation:
    augmentation = instantiate(config, _convert_="all")
    if not any(kind.__module__.startswith("albumentations.core") for kind in type(augmentation).__mro__):
        return augmentation
    from fld.data.augment import Albumentations

    return Albumentations(augmentation)


def _optimizer(config: Config, lr: float, hardware: Hardware) -> partial:
    make = instantiate(config, lr=lr, _partial_=True, _convert_="all")
    # Fused SGD never initialises its momentum if the gradient scaler skips the first step.
    is_unsafe = make.func is torch.optim.SGD and hardware.precision.startswith("16")
    can_fuse = hardware.fused_optimizer and make.func in _FUSABLE and not {"fused", "foreach"} & set(config)
    return partial(make, fused=True) if can_fuse and not is_unsafe else make


def _equal_class_weights(data: FingerprintData) -> tuple[float, float]:
    live_share = float(data.samples.is_bonafide[data.rows("train")].mean())
    return 0.5 / live_share, 0.5 / (1 - live_share)


def portable_architecture(architecture: Config, network: Network) -> dict[str, Any]:
    """What rebuilds the network on any machine: no path, and no name that needs the hub."""
    portable = dict(architecture)
    if "pretrained" in portable:
        portable["pretrained"] = bool(portable["pretrained"])
    if "name" in portable and (name := without_the_hub(str(portable["name"]))) != portable["name"]:
        portable["name"] = name
        if "image_size" in portable:
            portable["image_size"] = network.backbone.image_size
    return portable
