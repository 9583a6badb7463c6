"""Save a view of a launch in W&B: its swept settings, error rates and training curves."""

import argparse
from collections.abc import Sequence
from importlib.util import find_spec
from pathlib import Path

from fld.errors import InputError, missing_extra, short_errors


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser("python -m fld.dashboard", description=__doc__)
    parser.add_argument("out", type=Path, help="a launch's folder")
    parser.add_argument("--print", action="store_true", help="show the view instead of saving it; needs no login")
    arguments = parser.parse_args(argv)
    with short_errors():
        if not find_spec("wandb_workspaces"):
            raise InputError(missing_extra("fld dashboard", "dashboard"))
        from fld.jobs.dashboard import save_view, view_of
        from fld.training.loggers.wandb_view import outline

        view = view_of(arguments.out)
        print(outline(view) if arguments.print else save_view(view))


if __name__ == "__main__":
    main()
