"""Cross-validation as validation: each training image is scored by a model that never saw its subject."""

import copy
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from lightning.pytorch.loggers import Logger

from fld.data.datamodule import FingerprintData
from fld.errors import InputError
from fld.files import write_csv
from fld.jobs.assembly import build_module
from fld.jobs.fit import Fit, Fitted
from fld.jobs.trainer import configured_callbacks
from fld.metrics.monitor import cost
from fld.models.network import Network
from fld.training.error_rates import epoch_figures
from fld.training.records import ValidationScores
from fld.training.selection import BestEpoch, StopAfter


class Prefixed(Logger):
    """Files one fit's figures under a prefix in the job's logger."""

    def __init__(self, logger: Logger, prefix: str) -> None:
        self.logger, self.prefix = logger, prefix

    @property
    def name(self) -> str | None:
        return self.logger.name

    @property
    def version(self) -> int | str | None:
        return self.logger.version

    @property
    def experiment(self) -> Any:
        return self.logger.experiment  # type: ignore[attr-defined]

    def log_metrics(self, metrics: Mapping[str, float], step: int | None = None) -> None:
        self.logger.log_metrics({f"{self.prefix}/{name}": value for name, value in metrics.items()}, step)

    def log_hyperparams(self, params: dict[str, Any] | Namespace, *args: Any, **kwargs: Any) -> None:
        self.logger.log_hyperparams(params, *args, **kwargs)

    def save(self) -> None:
        self.logger.save()

    def finalize(self, status: str) -> None:
        self.logger.finalize(status)


def cross_validate(fit: Fit, network: Network, data: FingerprintData) -> tuple[int, pd.Series]:
    """The epoch that the pooled folds choose, and its out-of-fold scores by row."""
    folds, count = [], int(data.samples.fold.max()) + 1
    for fold in range(count):
        # The job's own callbacks, such as a pruner, see the first fold.
        callbacks = fit.callbacks if fold == 0 else configured_callbacks(fit.config)
        callbacks = [*(each for each in callbacks if not isinstance(each, BestEpoch)), ValidationScores()]
        fold_data = data.with_validation(data.samples.fold == fold)
        module = build_module(fit.config, copy.deepcopy(network), fold_data, fit.hardware)
        module.validates_in_float32 = True
        part = _part(fit, f"fold{fold + 1}", f"Fold {fold + 1} of {count}")
        folds.append(replace(part, callbacks=callbacks, keeps_weights=False).run(module, fold_data))

    scores = _pooled_scores(folds)
    history = _pooled_history(folds, scores, data.samples, fit.config["threshold"])
    write_csv(fit.folder / "history.csv", history.reset_index())
    for epoch, row in history.iterrows():
        figures = {name.replace("_", "/", 1): value for name, value in row.dropna().items()}
        for logger in fit.loggers:
            logger.log_metrics(figures | {"epoch": epoch - 1}, epoch)
    if any(isinstance(each, BestEpoch) for each in fit.callbacks):
        chosen = min(scores, key=lambda epoch: cost(history.loc[epoch], fit.config["monitor"], "val_"))
    else:
        chosen = max(scores)
    return chosen, scores[chosen]


def final_fit(fit: Fit, epochs: int) -> Fit:
    """On all training subjects. Nothing is validated, so callbacks that watch validation are left out."""
    callbacks = [each for each in configured_callbacks(fit.config) if "val/" not in str(getattr(each, "monitor", ""))]
    return replace(_part(fit, "all", "All training subjects"), callbacks=[*callbacks, StopAfter(epochs)])


def _part(fit: Fit, name: str, title: str) -> Fit:
    loggers = [Prefixed(logger, name) for logger in fit.loggers]
    return replace(fit, folder=fit.folder / "folds" / name, loggers=loggers, title=title)


def _pooled_scores(folds: list[Fitted]) -> dict[int, pd.Series]:
    """For each epoch that every fold validated."""
    epochs = sorted(set.intersection(*(set(fold.validation_scores) for fold in folds)))
    if not epochs:
        raise InputError("cv needs an epoch that is validated in every fold: check trainer.check_val_every_n_epoch")
    pooled = {}
    for epoch in epochs:
        parts = [fold.validation_scores[epoch] for fold in folds]
        pooled[epoch] = pd.concat([pd.Series(scores.numpy(), rows.numpy()) for rows, scores in parts]).sort_index()
    return pooled


def _pooled_history(
    folds: list[Fitted], scores: dict[int, pd.Series], samples: pd.DataFrame, threshold: float | str
) -> pd.DataFrame:
    """By epoch: the folds' mean training figures, and the validation figures of their pooled scores."""
    figures = {
        epoch: epoch_figures(samples.join(each.rename("score"), how="inner"), threshold)
        for epoch, each in scores.items()
    }
    validation = pd.DataFrame.from_dict(figures, "index").add_prefix("val_").rename_axis("epoch")
    rows = pd.DataFrame([row for fold in folds for row in fold.history])
    if rows.empty:
        return validation
    return rows.groupby("epoch").mean().filter(regex="^train_").loc[: max(scores)].join(validation)
