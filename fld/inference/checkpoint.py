"""model.ckpt: a trained network with all that is needed to score an image."""

import os
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, BinaryIO

import pandas as pd
import torch
from hydra.utils import get_class, instantiate

from fld.console import say
from fld.errors import InputError, first_cause
from fld.files import atomic
from fld.inference.facts import GATE_REASONS, ModelFacts
from fld.models.guard import FAULTS, Guard
from fld.models.network import Network
from fld.runs.formats import FORMAT, check_format

LENIENT = "lenient threshold"  # a mark


def save_atomically(content: dict[str, Any], path: Path) -> None:
    with atomic(path) as scratch, scratch.open("wb") as file:
        save_to(file, content)


def save_to(file: BinaryIO, content: dict[str, Any]) -> None:
    try:
        torch.save(content, file)
    except RuntimeError as error:  # torch hides a full disk behind an error of its own
        raise (error.__context__ or error) from None


def build_network(architecture: Mapping[str, Any], pretrained: bool | None = None) -> Network:
    """`pretrained=False` is for weights that are about to be replaced, and needs no download."""
    override = {"pretrained": pretrained} if pretrained is not None and "pretrained" in architecture else {}
    return instantiate({**architecture, **override}, _convert_="all")


def load_network(architecture: Mapping[str, Any], path: Path) -> Network:
    """The network that a file names, ready for its weights."""
    _check_targets(architecture, path)
    return build_network(architecture, pretrained=False)


@dataclass
class TrainedModel:
    """The content of model.ckpt."""

    network: Network
    architecture: dict[str, Any]
    dpi: float
    threshold: float
    materials: list[str]
    training_images: list[str]  # digests of their pixels
    is_synthetic: bool
    marks: list[str] = field(default_factory=list)  # caveats on the model itself, which travel into its export
    guard: Guard | None = None  # format 1 has none

    @property
    def facts(self) -> ModelFacts:
        marks = list(dict.fromkeys(["synthetic", *self.marks])) if self.is_synthetic else self.marks
        facts = ModelFacts(self.threshold, self.dpi, marks, self.materials)
        if self.guard is None:
            return facts
        reasons = GATE_REASONS + [f"unlike the training images: {fault}" for fault in FAULTS]
        return replace(facts, has_guard=True, compressions=self.guard.compressions, reasons=reasons)

    def save(self, path: Path) -> None:
        content = {part.name: getattr(self, part.name) for part in fields(self) if part.name != "network"}
        content["guard"] = self.guard.arguments() if self.guard else None
        weights = {name: tensor.cpu() for name, tensor in self.network.state_dict().items()}
        save_atomically({"format": FORMAT, "state_dict": weights, **content}, path)

    @classmethod
    def load(cls, path: Path) -> "TrainedModel":
        try:
            with warnings.catch_warnings(action="ignore"):
                content = torch.load(path, "cpu", weights_only=True)
            check_format(content.pop("format", None), path)
            network = load_network(content["architecture"], path)
            network.load_state_dict(content.pop("state_dict"))
            guard = content.pop("guard", None)
            return cls(network.eval(), **content, guard=Guard(**guard) if guard else None)
        except Exception as error:  # torch raises many kinds on a damaged file
            if isinstance(first_cause(error), InputError | PermissionError):
                raise first_cause(error) from None
            raise InputError(f"{path} is damaged, or is not a model.ckpt written by fld") from None

    def seen_in_training(self, samples: pd.DataFrame) -> int:
        return int(samples.pixel_digest[samples.split != "train"].isin(self.training_images).sum())

    def marks_on(self, samples: pd.DataFrame) -> list[str]:
        """The caveats that this model adds to a result on `samples`."""
        marks = ["synthetic"] if self.is_synthetic else []
        if seen := self.seen_in_training(samples):
            say(f"Note: {seen} of the images to be scored were in that run's training set")
            marks.append("training images scored")
        return marks


def _check_targets(node: Any, path: Path) -> None:
    """An architecture names classes to call, so a file may only name networks from trusted modules."""
    if isinstance(node, str) and "${" in node:
        raise ValueError(node)
    if isinstance(node, Mapping) and "_target_" in node:
        trusted = tuple(
            f"{name}." for name in ["fld.models", *os.environ.get("FLD_TRUSTED_MODULES", "").split(",")] if name
        )
        module = node["_target_"].rpartition(".")[0]
        if not node["_target_"].startswith(trusted):
            raise InputError(
                f"{path} would run code from '{module}'; if that code is yours, set FLD_TRUSTED_MODULES={module}"
            )
        kind = get_class(node["_target_"])
        if not issubclass(kind, torch.nn.Module) or not f"{kind.__module__}.".startswith(trusted):
            raise ValueError(kind)
    for child in node.values() if isinstance(node, Mapping) else node if isinstance(node, list | tuple) else ():
        _check_targets(child, path)
