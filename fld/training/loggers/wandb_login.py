"""Whether W&B can be used online."""

import re
from contextlib import closing
from enum import StrEnum

import wandb

from fld.training.loggers.worker import Worker

LOGIN_SECONDS = 8
# W&B raises one kind of error for a refused key and for a server that does not answer.
_NETWORK_FAULT = re.compile(r'Post "|dial tcp|deadline|timed out|giving up', re.IGNORECASE)


class Login(StrEnum):
    """What holds of W&B on this machine, in words that reveal nothing."""

    ONLINE = "is logged in and reachable"
    SWITCHED_OFF = "is set to run offline or disabled"
    ABSENT = "has no login"
    REFUSED = "refused the key"
    UNREACHABLE = "cannot be reached"


def check_login(seconds: float = LOGIN_SECONDS) -> Login:
    """Never prompts, and returns within `seconds`."""
    with closing(Worker(seconds)) as worker:
        try:
            return worker.call(_ask)
        except wandb.errors.AuthenticationError as error:
            return Login.UNREACHABLE if _NETWORK_FAULT.search(str(error)) else Login.REFUSED
        except Exception:
            return Login.UNREACHABLE


def session() -> wandb.Settings:
    """What the environment and W&B's files set. W&B's warnings show, but not its greetings, which name the user."""
    return wandb.setup(wandb.Settings(show_info=False)).settings


def _ask() -> Login:
    if session().mode not in ("online", "shared"):
        return Login.SWITCHED_OFF
    if not wandb.login(prompt=False):
        return Login.ABSENT
    wandb.Api()  # asks the server each time, where login remembers its first answer
    return Login.ONLINE
