"""Optuna's studies of a launch, in one file that needs no server."""

from pathlib import Path
from typing import Any

from filelock import FileLock


def open_study(launch: Path, name: str, **parts: Any) -> Any:
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    journal = launch / ".optuna.log"
    # Optuna's own lock is a file, which a killed process would leave behind.
    lock: Any = FileLock(journal.with_suffix(".lock"))
    storage = JournalStorage(JournalFileBackend(str(journal), lock))
    return optuna.create_study(study_name=name, storage=storage, load_if_exists=True, direction="minimize", **parts)
