"""One MLflow run per job."""

import mlflow
from filelock import FileLock
from lightning.pytorch.loggers import MLFlowLogger
from mlflow.entities import Run

from fld.training.loggers.base import JobLogger
from fld.training.loggers.outage import Outage
from fld.training.loggers.records import Description

_STATUSES = {"success": "FINISHED", "pruned": "KILLED", "failed": "FAILED"}


class MlflowJobLogger(JobLogger, MLFlowLogger):
    """Opens the run itself, since Lightning would tag it with the user's name, the script's path and the git remote."""

    def __init__(
        self, job: Description, outage: Outage, seconds: float, experiment_name: str, tracking_uri: str | None
    ) -> None:
        tracking_uri = tracking_uri or mlflow.get_tracking_uri()
        with FileLock(job.folder.parent / ".mlflow.lock"):  # jobs side by side would each create the database
            run = _open_run(mlflow.MlflowClient(tracking_uri), experiment_name, job)
        super().__init__(experiment_name, tracking_uri=tracking_uri, run_id=run.info.run_id)
        self.last_epoch = run.data.metrics.get("epoch", 0)

    def finalize(self, status: str = "success") -> None:
        """Left to `close`: the job goes on after each of its Trainers."""

    def close(self, status: str) -> None:
        self.experiment.set_terminated(self.run_id, _STATUSES[status])


def _open_run(client: mlflow.MlflowClient, experiment_name: str, job: Description) -> Run:
    experiment = client.get_experiment_by_name(experiment_name)
    experiment_id = experiment.experiment_id if experiment else client.create_experiment(experiment_name)
    if earlier := client.search_runs([experiment_id], f"tags.job = '{job.id}'"):
        client.update_run(earlier[0].info.run_id, "RUNNING")
        return earlier[0]
    tags = {"job": job.id, "group": job.group, "command": job.command, "marks": ", ".join(job.tags)}
    return client.create_run(experiment_id, tags=tags, run_name=job.name)
