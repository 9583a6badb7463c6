"""Fit classical classifiers on fixed features."""

import sys

from fld.launch.main import launch


def main(argv: list[str]) -> None:
    launch("probe", argv)


if __name__ == "__main__":
    main(sys.argv[1:])
