"""What fld's own loggers add to Lightning's."""

from lightning.pytorch.loggers import Logger

from fld.training.loggers.records import Summary


class JobLogger(Logger):
    """Follows one job through all its Trainers. It is made with a `Description`, an `Outage` and its time limit."""

    works_offline = False  # whether it is still opened during its outage
    last_epoch = 0.0  # what it holds from an earlier attempt at the job

    def summarise(self, summary: Summary) -> None:
        self.log_metrics(summary.final_figures, 0)

    def close(self, status: str) -> None:
        """The job is over: success, pruned or failed."""
        self.finalize(status)


def is_epoch(name: str) -> bool:
    """Under `cv`, each fold counts its own, as in `fold1/epoch`."""
    return name.rpartition("/")[2] == "epoch"
