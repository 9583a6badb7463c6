"""The two files that a fit can resume from: its last epoch's, and the one before.

They take turns, because writing over an old file is five to ten times as quick as making a new one. After a power cut
such a file may hold parts of two epochs, so each carries a checksum.
"""

from pathlib import Path
from typing import Any

import torch
from torch.utils._pytree import tree_leaves

from fld.console import say
from fld.inference.checkpoint import save_to

LAST, PREVIOUS = "last.ckpt", "previous.ckpt"


def write_resume_file(checkpoint: dict[str, Any], folder: Path) -> None:
    """Wherever this is stopped, the newest whole checkpoint is in one of the two files."""
    last, previous, aside = folder / LAST, folder / PREVIOUS, folder / ".resume.tmp"
    folder.mkdir(parents=True, exist_ok=True)
    previous.touch()
    with previous.open("r+b") as file:
        save_to(file, checkpoint | {"checksums": _checksums(checkpoint)})
        file.truncate()
    if last.exists():
        last.replace(aside)
    previous.replace(last)
    if aside.exists():
        aside.replace(previous)


def find_resume_file(folder: Path) -> Path | None:
    """The newest file that is whole. It becomes the last one, so that the next epoch does not write over it."""
    for file in (folder / LAST, folder / PREVIOUS):
        if not file.exists():
            continue
        if epochs := _finished_epochs(file):
            say(f"Resuming after epoch {epochs}")
            return file.replace(folder / LAST)
        say(f"{file} is damaged, or holds more than tensors and plain values, so this fit does not resume from it")
    return None


def remove_resume_files(folder: Path) -> None:
    for name in (PREVIOUS, LAST):
        (folder / name).unlink(missing_ok=True)


def _finished_epochs(file: Path) -> int | None:
    try:
        checkpoint = torch.load(file, "cpu", weights_only=True, mmap=True)
        return checkpoint["epoch"] + 1 if checkpoint.pop("checksums") == _checksums(checkpoint) else None
    except Exception:  # torch raises many kinds on a damaged file
        return None


def _checksums(checkpoint: dict[str, Any]) -> list[int]:
    """Each weight's and optimiser state's bits, summed as integers, which gives the same on every device."""
    tensors = [leaf for leaf in tree_leaves(checkpoint) if torch.is_tensor(leaf) and leaf.dtype == torch.float32]
    return [int(tensor.detach().view(torch.int32).sum(dtype=torch.int32)) for tensor in tensors]
