"""One probe: features, a classifier, scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from hydra.utils import instantiate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from torch import nn

from fld.data.inputs import Features, Images
from fld.errors import InputError
from fld.images.cache import ArrayCache
from fld.inference.scoring import usable_samples
from fld.jobs.hardware import set_up
from fld.jobs.tracking import Tracker
from fld.jobs.train import starting_network
from fld.machine import Share
from fld.metrics.scores import liveness
from fld.models.network import Network, PooledNetwork
from fld.probing.lbp import lbp_features
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome, materials_in_training
from fld.samples.loading import USUAL_DPI


def probe(run: RunFolder, tracker: Tracker, share: Share) -> Outcome:
    config, samples = run.config, run.samples()
    classifier = instantiate(config["classifier"], _convert_="all")
    if (config["features"] == "maps") != getattr(classifier, "reads_maps", False):
        raise InputError("features=maps goes with classifier=hmm, and with no other")
    network, parent = (Network(), None) if config["features"] == "lbp" else starting_network(config)
    hardware = set_up(run, share)
    hardware.place(network)
    images = Images(samples, ArrayCache(config["cache"]["gigabytes"]), network, USUAL_DPI)
    usable = usable_samples(samples, images)
    features_of = _feature_reader(config["features"], images, usable.index.tolist(), hardware.threads)

    training, scored = usable[usable.split == "train"], usable[usable.split != "train"]
    if config["features"] != "maps":
        classifier = make_pipeline(StandardScaler(), classifier)
    with threadpool_limits(hardware.threads):
        classifier.fit(features_of(training.index), ~training.is_bonafide.to_numpy())
        score = _liveness(classifier, features_of(scored.index)) if len(scored) else np.empty(0)

    scores = samples[samples.split != "train"].assign(score=pd.Series(score, scored.index, dtype=float))
    materials = {*materials_in_training(samples), *(parent.materials if parent else [])}
    outcome = Outcome.fitted(scores, config["threshold"], materials)
    outcome.facts["marks"] = parent.marks_on(samples) if parent else []
    return outcome


def _feature_reader(kind: str, images: Images, rows: list[int], threads: int) -> Callable[[pd.Index], Any]:
    if kind == "lbp":
        return lambda rows: lbp_features(images, rows, threads)
    network = images.network
    if not isinstance(network, PooledNetwork):
        raise InputError("a probe needs a network with a global pool, which native_patch is not")
    if kind == "maps":
        maps = Features(images, network.backbone, rows)
        return lambda rows: [lambda row=row: maps[row].flatten(1).T.numpy() for row in rows]
    pooled = Features(images, nn.Sequential(network.backbone, network.pool), rows)
    return lambda rows: np.stack([pooled[row].flatten().numpy() for row in rows]).astype(np.float64)


def _liveness(classifier: Any, features: Any) -> np.ndarray:
    if hasattr(classifier, "decision_function"):
        return liveness(classifier.decision_function(features))
    return classifier.predict_proba(features)[:, 0]
