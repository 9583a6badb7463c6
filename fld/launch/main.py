"""The life of a launch, which train, probe, evaluate and calibrate share."""

import signal
import sys
from collections.abc import Sequence

from fld.errors import short_errors
from fld.launch.information import show_information
from fld.launch.request import Request


def launch(command: str, argv: Sequence[str]) -> None:
    with short_errors():
        request = Request(command, argv)
        if show_information(request):
            return
        jobs = request.jobs()  # mistakes are reported before pandas is imported

        from fld.launch.execute import run_launch

        signal.signal(signal.SIGTERM, signal.default_int_handler)
        sys.exit(run_launch(request, jobs))
