"""Folder trees of empty files, read through the real configs, and answered as a user would: by pasting."""

import copy
import shlex
from functools import cache

import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser

from fld.launch.request import Request
from fld.samples.loading import load_samples
from fld.samples.questions import Question


def build(root, paths):
    for path in paths:
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).touch()
    return root


@cache
def config(name):
    return Request("audit", [f"data={name}"]).jobs()[0].values["data"]


def read(source, *pasted, data="folder"):
    settings = copy.deepcopy(config(data)) | {"file" if data == "table" else "root": str(source)}
    for override in OverridesParser.create().parse_overrides(shlex.split(" ".join(pasted))):
        *groups, key = override.key_or_group.split(".")[1:]
        node = settings[groups[0]] if groups else settings
        assert key in node
        node[key] = override.value()
    return load_samples(settings)


def question(source, *pasted, data="folder"):
    with pytest.raises(Question) as asked:
        read(source, *pasted, data=data)
    return asked.value
