import os
import stat

import numpy as np
import pytest
from PIL import Image

from fld.images import pixels
from fld.images.cache import ArrayCache
from fld.models.backbone import Backbone
from tests.helpers import TINY, a_print, launch

FROZEN = [*TINY, "freeze=true", "augment=false"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("FLD_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


def test_a_sweep_decodes_and_extracts_each_image_once(own_prints, tmp_path, monkeypatch):
    decoded, extracted = [], []
    decode, forward = pixels.decode, Backbone.forward
    monkeypatch.setattr(pixels, "decode", lambda content: decoded.append(1) or decode(content))
    monkeypatch.setattr(Backbone, "forward", lambda self, images: extracted.extend(images) or forward(self, images))
    for out in "ab":
        launch("train", tmp_path / out, "-m", "data=folder", f"data.root={own_prints}", *FROZEN, "lr=0.1,0.01")
    assert len(decoded) == 66
    assert len({image.numpy().tobytes() for image in extracted}) == 66 + 1  # and the image that tests each job's recipe
    assert len(extracted) == 68 + 4  # with the last batch of four filled up


@pytest.mark.parametrize("pool", ["max", "avg", "stoch"])
def test_cached_features_give_the_scores_of_the_plain_path(tiny, tmp_path, pool):
    job = [*tiny, *FROZEN, "image_size=64", "trainer.precision=32", f"pool={pool}", "optimizer=sgd", "lr=0.01"]
    fast, plain = launch("train", tmp_path / "out", "-m", *job, "cache.features=true,false")
    assert np.allclose(fast.scores().score, plain.scores().score, atol=1e-5)
    assert np.allclose(fast.history().train_loss, plain.history().train_loss, atol=1e-5)


def test_features_through_onnx_runtime_give_the_same_scores(tiny, tmp_path, monkeypatch):
    job = [*tiny, *FROZEN, "pool=avg", "optimizer=sgd", "lr=0.01"]
    (in_torch,) = launch("train", tmp_path / "a", *job)
    monkeypatch.setattr("fld.jobs.features.WORTH_TRACING", 1)
    monkeypatch.setattr("fld.jobs.features.run_in_batches", None)
    (in_runtime,) = launch("train", tmp_path / "b", *job)
    assert np.allclose(in_runtime.scores().score, in_torch.scores().score, atol=1e-5)


def test_a_warm_cache_never_gives_stale_scores(own_prints, tmp_path):
    job = ["data=folder", f"data.root={own_prints}", *FROZEN]
    (before,) = launch("train", tmp_path / "out", *job)
    edited = own_prints / "Testing/Live/8_1.png"
    times = edited.stat()
    Image.fromarray(a_print(5, material="latex")).save(edited)
    os.utime(edited, ns=(times.st_atime_ns, times.st_mtime_ns))
    _, after = launch("train", tmp_path / "out", *job)
    assert after.scores().path[after.scores().score != before.scores().score].tolist() == [str(edited)]

    changed = ["-m", *job, "image_size=32,48", "seed=0,1"]
    warm, uncached = (
        launch("train", tmp_path / "a", *changed),
        launch("train", tmp_path / "b", *changed, "cache.gigabytes=0"),
    )
    assert all(first.scores().equals(second.scores()) for first, second in zip(warm, uncached, strict=True))


def test_a_damaged_cache_is_rebuilt_and_only_its_owner_can_read_it(tmp_path, cache):
    job = [*FROZEN, "data.train_subjects=4", "data.test_subjects=1", "data.size=[96,96]"]
    (before,) = launch("train", tmp_path / "a", *job)
    for number, file in enumerate(path for path in cache.rglob("*") if path.is_file()):
        content = bytearray(file.read_bytes() or b"x")
        content[len(content) // 2] ^= 0xFF
        file.write_bytes(content if number % 2 else content[:40])
    (after,) = launch("train", tmp_path / "b", *job)
    assert after.scores().equals(before.scores())
    assert not any(stat.S_IMODE(path.stat().st_mode) & 0o077 for path in [cache, *cache.rglob("*")])


def test_the_cache_is_bounded_and_leaves_other_files_alone(cache):
    store = ArrayCache(gigabytes=2**-10)
    (cache / "mine.npz").write_bytes(bytes(2**21))
    for number in range(50):
        store.put(str(number), np.zeros(2**16, np.uint8))
    store.prune()
    assert sum(file.stat().st_size for file in store.folder.iterdir()) <= 2**20
    assert store.get("0") is None and store.get("49") is not None
    assert (cache / "mine.npz").exists()
