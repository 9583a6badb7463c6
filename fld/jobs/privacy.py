"""What may leave this machine: never a path, or the name of a host, a user or anything in the data."""

import getpass
import re
import socket
from collections.abc import Mapping
from contextlib import suppress
from functools import cached_property
from typing import Any

from fld.runs.folder import RunFolder
from fld.runs.known_settings import setting
from fld.runs.settings import alias, as_text
from fld.samples.loading import sensor_spellings
from fld.samples.names import MATERIALS, UNSPECIFIED_MATERIAL, material_name, spelling_key

_PUBLIC_MATERIALS = {*MATERIALS.values(), UNSPECIFIED_MATERIAL}
_KEYS_WITH_NAMES = ("data.sensor", "split.target", "split.material")
# For the arguments of users' own classes, which no table lists.
_PRIVATE_ARGUMENT = re.compile(r"path|dir|file|folder|root|url|uri|host|user|subject|key|token|secret|password")
_PATH = re.compile(r"[/\\~@]|\.(pth?|ckpt|safetensors|bin|onnx|npy|npz|pkl|csv|tsv|txt|json|ya?ml|png|bmp|tiff?)$")


class Privacy:
    """Replaces what is private in a job by short hashes, which tell values apart within its launch."""

    def __init__(self, run: RunFolder) -> None:
        self._run = run

    def alias(self, value: Any) -> str:
        return alias(value, self._run.config["out"])

    def material(self, name: str) -> str:
        return name if name in _PUBLIC_MATERIALS else self.alias(name)

    def key(self, key: str) -> str:
        """Below a group's own keys come users' words, as in `data.sensors.NAME.dpi`."""
        parts = key.split(".")
        is_private = setting(key).is_private
        below = [self.alias(part) if is_private or self.holds_a_name(part) else part for part in parts[2:]]
        return ".".join([*parts[:2], *below])

    def value(self, key: str, value: Any) -> Any:
        argument = key.rpartition(".")[2]
        if value is None or isinstance(value, bool):
            return value
        if key in _KEYS_WITH_NAMES:
            names = value if isinstance(value, list) else [value]
            return as_text([name if self._is_listed(str(name)) else self.alias(name) for name in names])
        if isinstance(value, list):
            is_private = _PRIVATE_ARGUMENT.search(argument)  # subject ids may be numbers
            return [self.alias(item) if is_private else self.value(key, item) for item in value]
        if isinstance(value, Mapping):
            return {
                self.alias(name) if self.holds_a_name(str(name)) else name: self.value(f"{key}.{name}", item)
                for name, item in value.items()
            }
        if not isinstance(value, str) or key in self._run.job.choices:
            return value
        if argument in ("monitor", "mode"):  # as in Lightning's callbacks; val/ace is no path
            return self.alias(value) if self.holds_a_name(value) else value
        is_hidden = (
            setting(key).is_private
            or setting(key).is_path
            or key.startswith(("data.", "callbacks."))
            or _PRIVATE_ARGUMENT.search(argument)
            or _PATH.search(value)
            or self.holds_a_name(value)
        )
        return self.alias(value) if is_hidden else value

    def holds_a_name(self, text: str) -> bool:
        return not self._names.isdisjoint([text.casefold(), *re.findall(r"[^\W\d_]\w+", text.casefold())])

    def _is_listed(self, name: str) -> bool:
        """Names that the configs do not list come from the user's folders, and so may be people's."""
        return spelling_key(name) in self._listed or material_name(name) in _PUBLIC_MATERIALS

    @cached_property
    def _listed(self) -> set[str]:
        typed = [key.split(".")[2] for key in self._run.job.typed if key.startswith("data.sensors.")]
        sensors = self._run.config["data"].get("sensors") or {}
        return {*sensor_spellings({name: sensors[name] for name in sensors if name not in typed}), "all", "others"}

    @cached_property
    def _names(self) -> set[str]:
        names = {socket.gethostname()}
        with suppress(FileNotFoundError):  # a job that cannot start has no samples
            samples = self._run.samples()
            names |= {*samples.subject, *samples.sensor, *samples.attack_type}
        with suppress(KeyError, OSError):  # a container's user may have no name
            names.add(getpass.getuser())
        return {name.casefold() for name in names if name and not self._is_listed(name)}
