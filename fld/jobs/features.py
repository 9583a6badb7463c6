"""A frozen network's features of a job's images, shared through the cache by every job that would compute the same."""

import inspect
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import timm
import torch
from torch import Tensor, nn

from fld.console import progress
from fld.data.examples import Examples
from fld.files import digest, source_digest
from fld.inference.tracing import WORTH_TRACING, Traced, traced
from fld.jobs.scoring import prepared
from fld.models.forward import Part, across_cores, device_of, run_in_batches
from fld.models.network import Network

_MEMORY_BYTES = 2**29
_latest: dict[str, np.ndarray] = {}  # the next job of a sweep mostly wants the same table


def feature_table(
    network: Network, part: Part, examples: Examples, rows: np.ndarray, changed_rows: np.ndarray, changes: object = None
) -> np.ndarray:
    """`part` of the network by row and view. `changed_rows` also get their views, which `changes` describes."""
    # Decided by the training images alone, and part of the key, so that no result depends on what the cache holds.
    is_traced = network.has_fixed_size and device_of(network).type == "cpu" and len(changed_rows) >= WORTH_TRACING
    images, recipe = examples.images, digest([_recipe(network, part), is_traced])
    keys = {(row, 0): images.key(row, recipe) for row in rows.tolist()}
    sources = [source_digest("images/*.py"), class_sources(examples.augmentation), class_sources(examples.attacks)]
    for view in range(1, examples.views + 1):
        how = digest([recipe, changes, examples.seed, view, sources])
        keys |= {(row, view): images.key(row, [how, examples.attack(row, view)]) for row in changed_rows.tolist()}

    name = digest([list(keys), list(keys.values())])
    if name not in _latest:
        _latest.clear()
        table = None
        for place, features in _stored_or_computed(network, part, examples, keys, is_traced):
            if table is None:
                table = _empty_table((len(images.paths), 1 + examples.views, *features.shape))
            table[place] = features
        assert table is not None
        _latest[name] = table
    return _latest[name]


def _stored_or_computed(
    network: Network, part: Part, examples: Examples, keys: dict[tuple[int, int], str], is_traced: bool
) -> Iterator[tuple[tuple[int, int], np.ndarray]]:
    images, missing = examples.images, []
    for place, key in keys.items():
        if (features := images.cache.get(key)) is None:
            missing.append(place)
        else:
            yield place, features
    missing.sort()
    inputs = (prepared(network, examples.view(row, view), images.dpis[row]) for row, view in missing)
    if missing and is_traced and (session := _traced_part(network, part)):
        computed = across_cores(lambda image: session(image[None])[0][0], inputs)
    else:
        computed = run_in_batches(network, inputs, network.has_fixed_size, part)
    for place, features in zip(progress(missing, "Computing features"), computed, strict=True):
        images.cache.put(keys[place], features)
        yield place, features


class _PartAlone(nn.Module):
    def __init__(self, network: Network, part: Part) -> None:
        super().__init__()
        self.network, self.part = network, part

    def forward(self, images: Tensor) -> tuple[Tensor]:
        return (self.part(images),)


def _traced_part(network: Network, part: Part) -> Traced | None:
    return traced(_PartAlone(network, part), (_test_image(network, 0)[None],), (_test_image(network, 1)[None],))


def _test_image(network: Network, seed: int) -> Tensor:
    return prepared(network, np.random.default_rng(seed).integers(256, size=(150, 130), dtype=np.uint8), 500)


def _empty_table(shape: tuple[int, ...]) -> np.ndarray:
    if 4 * np.prod(shape) <= _MEMORY_BYTES:
        return np.zeros(shape, np.float32)
    with tempfile.TemporaryFile() as file:
        return np.memmap(file, np.float32, "w+", shape=shape)


@torch.no_grad()
def _recipe(network: Network, part: Part) -> str:
    """Everything besides the image that features depend on.

    Arguments of a user's network can act anywhere. Its plain attributes and its output for a test image show them.
    """
    image = _test_image(network.eval(), 0)
    tensors = [*network.backbone.state_dict().values(), image, part(image[None].to(device_of(network)))]
    attributes = {name: repr(value) for name, value in vars(network).items() if _is_plain(name, value)}
    software = [str(torch.__version__), timm.__version__, class_sources(network), device_of(network).type]
    return digest([[_bytes_digest(tensor) for tensor in tensors], repr(network.backbone), attributes, software])


def _is_plain(name: str, value: object) -> bool:
    return isinstance(value, int | float | str | tuple | list) and not name.startswith("_")


def _bytes_digest(tensor: Tensor) -> str:
    return digest(tensor.cpu().contiguous().numpy().tobytes() + str(tensor.shape).encode())


def class_sources(instance: object) -> list[str]:
    """Digests of the files that define an object's classes. A class from a notebook has none."""
    files = [getattr(inspect.getmodule(kind), "__file__", None) for kind in type(instance).__mro__]
    return [digest(Path(file).read_bytes()) for file in files if file]
