"""The version of run folders, checkpoints and exports, and how a model file is found."""

import glob
import os
from pathlib import Path

from fld.errors import InputError, listing

FORMAT = 2


def check_format(found: object, file: Path) -> None:
    if not isinstance(found, int):
        raise InputError(f"{file} is damaged, or was not written by fld")
    if found > FORMAT:
        raise InputError(f"{file} has format {found}, and this fld reads up to {FORMAT}: upgrade fld")


def find_model(run: str | os.PathLike[str] | None) -> Path:
    """The model file that the user means by a file, a run folder, or a launch with one trained run."""
    if not run:
        raise InputError("say which trained run to use: run=FOLDER")
    path = Path(str(run)).expanduser().absolute()
    if not path.exists() and len(matches := glob.glob(str(path))) == 1:  # noqa: PTH207 - cmd leaves * to the program
        path = Path(matches[0])
    if path.is_file():
        return path
    if not path.is_dir():
        raise InputError(f"{path} does not exist")
    found = sorted([*path.glob("model.ckpt"), *path.glob("*/model.ckpt")])
    if len(found) > 1:
        raise InputError(f"{path} holds several runs; name one of {listing(file.parent.name for file in found)}")
    if not found:
        raise InputError(f"{path} holds no model.ckpt: it is not a finished training run")
    return found[0]
