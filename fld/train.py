"""Train a model, or sweep settings with -m."""

import sys

from fld.launch.main import launch


def main(argv: list[str]) -> None:
    launch("train", argv)


if __name__ == "__main__":
    main(sys.argv[1:])
