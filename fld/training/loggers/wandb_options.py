"""The `wandb` settings."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from fld.errors import InputError, listing

LONGEST_NAME, LONGEST_TAG = 128, 64  # W&B's limits
_BARRED_FROM_PROJECTS = "/\\#?%:"


@dataclass
class WandbOptions:
    """See conf/logger/wandb.yaml."""

    project: str | None
    entity: str | None
    group: str | None
    name: str | None
    notes: str | None
    tags: list[str]
    log_model: bool

    @classmethod
    def parse(cls, node: Mapping[str, Any]) -> "WandbOptions":
        """Refuses what W&B would. Hydra reads `wandb.group=2024` as a number, and `wandb.tags=a` as one word."""
        known = [field.name for field in fields(cls)]
        if unknown := [f"wandb.{key}" for key in node if key not in known]:
            raise InputError(f"{listing(unknown)} would have no effect: the keys under wandb are {listing(known)}")
        texts = {key: _text(key, node.get(key)) for key in ("project", "entity", "group", "name", "notes")}
        if set(texts["project"] or "") & set(_BARRED_FROM_PROJECTS):
            raise InputError(f"wandb.project cannot hold any of {_BARRED_FROM_PROJECTS}")
        given = node.get("tags") or []
        tags = [str(tag) for tag in (given if isinstance(given, list) else [given])]
        if not all(0 < len(tag) <= LONGEST_TAG for tag in tags):
            raise InputError(f"each of wandb.tags must have 1 to {LONGEST_TAG} characters")
        if not isinstance(log_model := node.get("log_model", False), bool):
            raise InputError(f"wandb.log_model must be true or false, not {log_model}")
        return cls(**texts, tags=tags, log_model=log_model)


def _text(key: str, value: Any) -> str | None:
    if value is None:
        return None
    if key != "notes" and len(str(value)) > LONGEST_NAME:
        raise InputError(f"wandb.{key} is longer than W&B's {LONGEST_NAME} characters")
    return str(value)
