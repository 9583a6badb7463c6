"""What a cluster does to a task."""

import os
import signal
import threading
import time
from pathlib import Path

from lightning import Callback


class Mishap(Callback):
    """Notes each epoch's process and GPUs in epochs.txt, and strikes once, in the second epoch."""

    def __init__(self, kind):
        self.kind = kind

    def on_train_epoch_start(self, trainer, module):
        folder = Path(trainer.default_root_dir)
        with (folder / "epochs.txt").open("a") as file:
            print(trainer.current_epoch, os.getpid(), os.environ.get("CUDA_VISIBLE_DEVICES"), file=file)
        if trainer.current_epoch == 1 and not (folder / "struck").exists():
            (folder / "struck").touch()
            getattr(self, self.kind)()

    def none(self):
        pass

    def killed(self):
        os.kill(os.getpid(), signal.SIGKILL)

    def preempted(self):
        """SIGTERM comes first, and the signal to requeue after a period of grace."""
        later = threading.Timer(3, os.kill, [os.getpid(), signal.SIGUSR2])
        later.daemon = True
        later.start()
        os.kill(os.getpid(), signal.SIGTERM)

    def slow(self):
        time.sleep(600)
