"""Hydra's flags that print something and run nothing."""

import os
import sys

from fld.errors import InputError
from fld.launch.composer import short_hydra_errors
from fld.launch.overrides import single_lines
from fld.launch.request import Request


def show_information(request: Request) -> bool:
    """Answer --help, --cfg, --info or --shell-completion, if one was asked."""
    flags, composer = request.flags, request.composer
    with short_hydra_errors():
        if flags.shell_completion:
            _complete(request)
        elif flags.help:
            flags.overrides = single_lines(request.typed.values())
            composer.hydra.app_help(composer.name, request.parser, flags)
        elif flags.hydra_help:
            composer.hydra.hydra_help(composer.name, request.parser, flags)
        elif flags.cfg or flags.info:
            jobs = [[*job.overrides.values(), *request.launch_overrides] for job in request.jobs()]
            if flags.info:
                composer.hydra.show_info(flags.info, composer.name, jobs[0])
            else:
                print(
                    "---\n".join(composer.as_yaml(job, flags.cfg, flags.package, flags.resolve) for job in jobs), end=""
                )
        else:
            return False
    return True


def _complete(request: Request) -> None:
    """Hydra's completion knows one program with no subcommand, and registers it by the name that it ran under."""
    program, sys.argv[0] = sys.argv[0], "fld"
    if "COMP_LINE" in os.environ:
        os.environ["COMP_LINE"] = os.environ["COMP_LINE"].replace(f" {request.command} ", " ", 1)
    try:
        request.composer.hydra.shell_completion(request.composer.name, request.flags.overrides)
    except ValueError as error:
        raise InputError(str(error)) from None
    finally:
        sys.argv[0] = program
