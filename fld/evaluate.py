"""Score data with a trained run."""

import sys

from fld.launch.main import launch


def main(argv: list[str]) -> None:
    launch("evaluate", argv)


if __name__ == "__main__":
    main(sys.argv[1:])
