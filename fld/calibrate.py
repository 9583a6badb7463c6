"""Refit a run's threshold on new images, into a new run."""

import sys

from fld.launch.main import launch


def main(argv: list[str]) -> None:
    launch("calibrate", argv)


if __name__ == "__main__":
    main(sys.argv[1:])
