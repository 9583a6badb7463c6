"""Stopping a job that falls behind the others of its launch, by one of Optuna's pruners."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hydra.utils import instantiate
from lightning import Callback, Trainer

from fld.metrics.monitor import as_one_number
from fld.runs.folder import RunFolder
from fld.runs.studies import open_study


@dataclass(eq=False)
class Pruning(Callback):
    """Reports the best validation so far. Jobs compete within a study, in a file that all their processes share."""

    launch: Path
    study: str
    job: str
    pruner: Mapping[str, Any]
    monitor: str
    best: float = math.inf
    is_pruned: bool = False

    @classmethod
    def of(cls, run: RunFolder) -> "Pruning":
        monitor = run.config["monitor"]
        return cls(run.path.parent, f"pruning {run.job.images} {monitor}", run.job.id, run.config["pruner"], monitor)

    def on_validation_end(self, trainer: Trainer, module: Any) -> None:
        if trainer.sanity_checking:
            return
        self.best = min(self.best, as_one_number(module.validation()[1], self.monitor))
        epoch = trainer.current_epoch + 1
        if trainer.is_global_zero:
            trial = self._trial()
            trial.report(self.best, epoch)
            # Past the middle, a result is worth more than the time saved.
            self.is_pruned = trial.should_prune() and 2 * epoch <= (trainer.max_epochs or 0)
        self.is_pruned = trainer.strategy.broadcast(self.is_pruned)
        trainer.should_stop = trainer.should_stop or self.is_pruned

    def on_fit_end(self, trainer: Trainer, module: Any) -> None:
        from optuna.trial import TrialState

        if trainer.is_global_zero:
            trial = self._trial()
            result: dict[str, Any] = {"state": TrialState.PRUNED} if self.is_pruned else {"values": self.best}
            trial.study.tell(trial, **result)

    def state_dict(self) -> dict[str, Any]:
        return {"best": self.best}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        self.best = state["best"]

    def _trial(self) -> Any:
        from optuna.trial import Trial, TrialState

        study = open_study(self.launch, self.study, pruner=instantiate(self.pruner))
        for trial in study.get_trials(deepcopy=False, states=[TrialState.RUNNING]):
            if trial.user_attrs.get("job") == self.job:
                return Trial(study, trial._trial_id)
        new = study.ask()
        new.set_user_attr("job", self.job)
        return new
