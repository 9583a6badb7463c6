"""Loggers and callbacks that a user might write."""

import json
import threading
from pathlib import Path

from lightning import Callback
from lightning.pytorch.loggers import Logger


class Notebook(Logger):
    """Writes down every call. It raises or hangs at the method named by `fault`."""

    name, version = "notebook", 0

    def __init__(self, save_dir, fault="", hangs=False):
        self.file, self.fault, self.hangs = Path(save_dir) / "notebook.jsonl", fault, hangs
        self._note("__init__", {})

    def log_hyperparams(self, params):
        self._note("log_hyperparams", params)

    def log_metrics(self, metrics, step=None):
        self._note("log_metrics", metrics)

    def finalize(self, status):
        self._note("finalize", {"status": status, "has_results": self.file.with_name("metrics.json").exists()})

    def _note(self, call, content):
        with self.file.open("a") as file:
            print(json.dumps({"call": call} | content), file=file)
        if call == self.fault:
            if self.hangs:
                threading.Event().wait()
            raise ConnectionError("no route")


def notes(run):
    file = run.path / "notebook.jsonl"
    return list(map(json.loads, file.read_text().splitlines())) if file.exists() else []


class Extra(Callback):
    def __init__(self, **arguments):
        pass

    def on_train_epoch_end(self, trainer, module):
        module.log("extra", 7.0)


class InSecondEpoch(Callback):
    """Calls whatever a test has left in `actions`, once."""

    actions = []  # noqa: RUF012

    def on_train_epoch_start(self, trainer, module):
        if trainer.current_epoch == 1 and self.actions:
            self.actions.pop()()


NOTEBOOK = [f"+logger.notebook._target_={__name__}.Notebook", "+logger.notebook.save_dir=."]
INTERRUPTIBLE = [f"+callbacks.second._target_={__name__}.InSecondEpoch"]


def interrupt():
    raise KeyboardInterrupt
