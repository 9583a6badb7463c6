"""Starting and finishing a W&B run, whatever state the service is in."""

import shutil
import uuid
from pathlib import Path
from typing import Any

import wandb

from fld.training.loggers.outage import Outage
from fld.training.loggers.records import Description
from fld.training.loggers.wandb_login import LOGIN_SECONDS, Login, check_login, session
from fld.training.loggers.wandb_options import WandbOptions

_NOTHING_CAPTURED: dict[str, Any] = {
    "console": "off",
    "disable_code": True,
    "disable_git": True,
    "disable_job_creation": True,
    "docker": "",
    "host": "",
    "label_disable": True,
    "save_code": False,
    "symlink": False,
    "x_disable_meta": True,
    "x_disable_stats": True,
    "x_disable_machine_info": True,
    "x_save_requirements": False,
}


def start(job: Description, options: WandbOptions, outage: Outage, seconds: float) -> wandb.Run:
    """Online if W&B answers, and otherwise offline. The waits add up to less than `seconds`."""
    earlier = [folder.name.split("-", 2)[2] for folder in job.folder.glob("wandb/run-*-*")]
    shutil.rmtree(job.folder / "wandb", ignore_errors=True)  # a resumed job logs its earlier epochs again
    session()  # starts W&B's local process, which is no wait for the service
    login = Login.UNREACHABLE if outage.has_begun else _check_login(seconds)
    if login is Login.ONLINE:
        try:
            return _resume(earlier[0], job, options, seconds) if earlier else _init(job, options, seconds)
        except (wandb.Error, TimeoutError) as error:
            _go_offline(outage, f"did not start the run ({str(error).splitlines()[0]})")
            wandb.teardown()  # frees the run's id, which an agent does not let us change
            shutil.rmtree(job.folder / "wandb", ignore_errors=True)
    elif login in (Login.REFUSED, Login.UNREACHABLE):
        _go_offline(outage, login)
    return _init(job, options, seconds, is_online=False)


def finish(run: wandb.Run, exit_code: int, outage: Outage, seconds: float) -> None:
    """A run that did not reach W&B whole is left as an offline one."""
    if run.disabled:
        run.finish()
        return
    folder, is_offline = Path(run.settings.sync_dir), run.offline
    try:
        run.finish(exit_code)
        login = Login.SWITCHED_OFF if is_offline else _check_login(seconds)  # finish is silent about an expired key
    except TimeoutError:
        login = Login.UNREACHABLE
    if login in (Login.REFUSED, Login.UNREACHABLE):
        _go_offline(outage, login)
        folder = folder.rename(folder.with_name(f"offline-{folder.name}"))
    # An offline run gets copied elsewhere to be synced, and W&B's own logs quote local paths.
    if login is not Login.ONLINE:
        shutil.rmtree(folder / "logs", ignore_errors=True)


def _resume(id: str, job: Description, options: WandbOptions, seconds: float) -> wandb.Run:
    try:
        return _init(job, options, seconds, id=id, resume="must")
    except wandb.errors.UsageError:  # deleted in W&B, which never takes its id again
        shutil.rmtree(job.folder / "wandb", ignore_errors=True)
        return _init(job, options, seconds)


def _init(job: Description, options: WandbOptions, seconds: float, is_online: bool = True, **more: Any) -> wandb.Run:
    ambient = session()
    limits: dict[str, Any] = {"init_timeout": seconds / 3, "finish_timeout": seconds / 2, "finish_timeout_raises": True}
    if not ambient.sweep_id:  # an agent's run has its place and its id already
        id = ambient.run_id or uuid.uuid4().hex[:12]
        more = {"project": options.project, "entity": options.entity, "id": id} | more
    return wandb.init(
        **more,
        name=options.name or job.name,
        group=options.group or job.group,
        notes=options.notes,
        tags=[*job.tags, *options.tags],
        job_type=job.command,
        config=job.settings,
        dir=job.folder,
        mode=None if is_online or ambient.mode == "disabled" else "offline",
        reinit="create_new" if wandb.run else None,
        settings=wandb.Settings(**_NOTHING_CAPTURED | (limits if is_online else {}), quiet=True, silent=not is_online),
    )


def _check_login(seconds: float) -> Login:
    return check_login(min(LOGIN_SECONDS, seconds / 3))


def _go_offline(outage: Outage, what: str) -> None:
    outage.begin(f"W&B {what}, so the launch goes on offline.")
