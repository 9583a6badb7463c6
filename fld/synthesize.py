"""Write synthetic prints in the folder layout of a real data set."""

import argparse
import sys
from pathlib import Path

from fld.errors import InputError, short_errors
from fld.samples.questions import override
from fld.samples.synthetic import LAYOUTS, write_prints


def main(argv: list[str]) -> None:
    parser = argparse.ArgumentParser("fld synthesize", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new or empty folder")
    parser.add_argument("--layout", choices=LAYOUTS, default="folder")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--subjects", type=int, nargs=2, default=[14, 6], metavar=("TRAIN", "TEST"))
    parser.add_argument("--size", type=int, nargs=2, default=[192, 160], metavar=("HEIGHT", "WIDTH"))
    parser.add_argument("--overlap", type=float, default=1.0, help="from 0, where the classes are clear, to 1")
    arguments = parser.parse_args(argv)
    with short_errors():
        if arguments.folder.exists() and any(arguments.folder.iterdir()):
            raise InputError(f"{arguments.folder} is not empty")
        if min(arguments.seed, *arguments.subjects) < 0:
            raise InputError("--seed and --subjects cannot be negative")
        train_subjects, test_subjects = arguments.subjects
        layout, size = LAYOUTS[arguments.layout], arguments.size
        write_prints(arguments.folder, layout, arguments.seed, train_subjects, test_subjects, size, arguments.overlap)
        root = override("data.root", str(arguments.folder))
        print(f"Wrote synthetic prints; use them with data={arguments.layout} {root}")


if __name__ == "__main__":
    main(sys.argv[1:])
