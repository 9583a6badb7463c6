"""Callbacks that choose by validation: which epoch to keep, and when to stop."""

import math
from typing import Any

from lightning import Callback, Trainer
from lightning.pytorch.callbacks import StochasticWeightAveraging
from torch import Tensor

from fld.metrics.monitor import cost


def learnt_state(module: Any, state: dict[str, Tensor] | None = None) -> dict[str, Tensor]:
    """The module's state, less a frozen backbone's, which the job's config rebuilds."""
    state = state or module.state_dict()
    if not module.network.is_frozen:
        return state
    return {name: tensor for name, tensor in state.items() if not name.startswith("network.backbone.")}


class BestEpoch(Callback):
    """Ends training with the weights of the best validation, by `monitor` and then by loss.

    List it before a weight-averaging callback. It then keeps the averaged weights, which are the ones validated.
    """

    def __init__(self, monitor: str) -> None:
        self.monitor = monitor
        self.epoch: int | None = None
        self._cost, self._weights = (math.inf, math.inf), dict[str, Tensor]()

    def on_validation_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.state.fn != "fit" or trainer.sanity_checking:
            return
        if (latest := cost(module.validation()[1], self.monitor)) < self._cost:
            self._cost, self.epoch = latest, trainer.current_epoch + 1
            self._weights = {name: tensor.to("cpu", copy=True) for name, tensor in learnt_state(module).items()}

    def on_fit_end(self, trainer: Trainer, module: Any) -> None:
        if any(isinstance(each, StochasticWeightAveraging) for each in trainer.callbacks):  # type: ignore[attr-defined]
            self.epoch = None  # that average exists only now, so no validation has seen it
        if self.epoch is not None:
            module.load_state_dict(self._weights, strict=False)

    def state_dict(self) -> dict[str, Any]:
        return {"epoch": self.epoch, "cost": self._cost, "weights": self._weights}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.epoch, self._cost, self._weights = state["epoch"], state["cost"], state["weights"]


class Patience(Callback):
    """Stops after some validations with no better one. Unlike Lightning's EarlyStopping, it lets loss break ties."""

    def __init__(self, monitor: str, validations: int | None) -> None:
        self.monitor, self.validations = monitor, validations
        self._cost, self._waited = (math.inf, math.inf), 0

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if self.validations is None or trainer.state.fn != "fit" or trainer.sanity_checking:
            return
        self._waited += 1
        if (latest := cost(module.validation()[1], self.monitor)) < self._cost:
            self._cost, self._waited = latest, 0
        if self._waited >= self.validations:
            trainer.should_stop = True

    def state_dict(self) -> dict[str, Any]:
        return {"cost": self._cost, "waited": self._waited}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self._cost, self._waited = state["cost"], state["waited"]


class StopAfter(Callback):
    """Stops after an epoch, and leaves the schedule that of a longer run."""

    def __init__(self, epochs: int) -> None:
        self.epochs = epochs

    def on_train_epoch_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.current_epoch + 1 >= self.epochs:
            trainer.should_stop = True
