"""One probe: features, a classifier, scores."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from hydra.utils import instantiate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits
from torch import Tensor

from fld.data.examples import Examples
from fld.data.inputs import Images, usable_rows
from fld.errors import InputError
from fld.images.cache import ArrayCache
from fld.jobs.assembly import starting_network
from fld.jobs.features import feature_table
from fld.jobs.hardware import set_up
from fld.machine import Share
from fld.metrics.scores import liveness
from fld.models.network import Network, PooledNetwork
from fld.probing.lbp import lbp_features
from fld.runs.folder import RunFolder
from fld.runs.outcome import Outcome, materials_in_training, scored_samples

FeatureReader = Callable[[pd.Index], Any]


def probe(run: RunFolder, loggers: Sequence[Any], share: Share) -> Outcome:
    config, samples = run.config, run.samples()
    if (config["features"] == "maps") != getattr(instantiate(config["classifier"]), "reads_maps", False):
        raise InputError("features=maps goes with classifier=hmm, and with no other")
    network, parent = (Network(), None) if config["features"] == "lbp" else starting_network(config)
    hardware = set_up(run, share)
    hardware.place(network)
    images = Images(samples, ArrayCache(config["cache"]["gigabytes"]))
    usable = samples[usable_rows(samples, images)]
    examples = Examples(samples, images, augmentation=None, patches=None, views=0, seed=0)
    features_of = _feature_reader(config["features"], network, examples, usable.index.to_numpy(), hardware.threads)

    training = usable[usable.split == "train"]
    parts = [(training, usable[usable.split != "train"])]
    parts += [(training.drop(fold.index), fold) for _, fold in training.groupby("fold")]
    with threadpool_limits(hardware.threads):
        scores = [_fit_and_score(config, features_of, fitted, scored) for fitted, scored in parts if len(scored)]

    materials = {*materials_in_training(samples), *(parent.materials if parent else [])}
    pooled = pd.concat([pd.Series(dtype=float), *scores])
    outcome = Outcome.fitted(scored_samples(samples, pooled), config["threshold"], materials)
    outcome.facts["marks"] = parent.marks_on(samples) if parent else []
    return outcome


def _fit_and_score(
    config: Mapping[str, Any], features_of: FeatureReader, fitted: pd.DataFrame, scored: pd.DataFrame
) -> pd.Series:
    classifier = instantiate(config["classifier"], _convert_="all")
    if config["features"] != "maps":
        classifier = make_pipeline(StandardScaler(), classifier)
    classifier.fit(features_of(fitted.index), ~fitted.is_bonafide.to_numpy())
    if hasattr(classifier, "decision_function"):
        return pd.Series(liveness(classifier.decision_function(features_of(scored.index))), scored.index)
    return pd.Series(classifier.predict_proba(features_of(scored.index))[:, 0], scored.index)


def _feature_reader(kind: str, network: Network, examples: Examples, rows: np.ndarray, threads: int) -> FeatureReader:
    if kind == "lbp":
        histograms = pd.DataFrame(lbp_features(examples.images, rows.tolist(), threads), rows)
        return lambda rows: histograms.loc[rows].to_numpy()
    if kind == "pooled":
        vectors = feature_table(network, partial(_pooled, network), examples, rows, rows)
        return lambda rows: vectors[rows, 0].astype(np.float64)
    if not isinstance(network, PooledNetwork):
        raise InputError("features=maps needs a network with a global pool")
    maps = feature_table(network, network.backbone, examples, rows, rows)
    return lambda rows: [maps[row, 0].reshape(maps.shape[2], -1).T for row in rows]


def _pooled(network: Network, images: Tensor) -> Tensor:
    """A network without a global pool gives its embedding."""
    if isinstance(network, PooledNetwork):
        return network.pool(network.backbone(images)).flatten(1)
    return network.with_embedding(network, images).embedding
