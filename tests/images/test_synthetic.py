import shlex
from dataclasses import replace

import numpy as np
import pytest

from fld.images.changes import RotateAndScale
from fld.images.prints import LIVE, MATERIALS, SCANNERS, draw_print
from tests.helpers import a_print, launch, run_fld


def test_prints_come_from_their_seed():
    assert np.array_equal(a_print(1), a_print(1))
    assert not np.array_equal(a_print(1), a_print(2))


@pytest.mark.parametrize("material", MATERIALS)
def test_materials_differ_from_skin_in_texture_and_not_in_brightness(material):
    live, spoof = (
        np.stack([a_print(seed, material=name) for seed in range(12)]).astype(float) for name in (None, material)
    )
    assert abs(live.mean() - spoof.mean()) < 0.5 * live.mean(axis=(1, 2)).std()
    assert np.abs(live - spoof).mean() > 5


def test_overlapping_prints_all_show_a_finger_and_give_nothing_else_away(tmp_path):
    root = tmp_path / "my prints (é's), ${x}"
    hint = run_fld("synthesize", root, "--subjects", 8, 2, "--size", 96, 96).out.partition("use them with ")[2]
    result = run_fld("audit", *shlex.split(hint), f"out={tmp_path}/audit")
    assert "128 synthetic images" in result.out and "No findings" in result.out, result


def test_overlap_brings_spoofs_closer_to_live_skin():
    def drawn(texture, overlap):
        randoms = map(np.random.default_rng, range(12))
        texture = replace(texture, overlap=overlap)
        return np.array([draw_print(random, random, texture, SCANNERS[0], (96, 96)) for random in randoms], float)

    def distance(overlap):
        return np.abs(drawn(LIVE, overlap) - drawn(MATERIALS["latex"], overlap)).mean()

    assert distance(1) < 0.8 * distance(0)


def test_rotated_corners_take_the_background():
    pixels = np.full((100, 100), 200, np.uint8)
    pixels[30:70, 30:70] = 0
    turned = [RotateAndScale(20, [0.9, 0.9])(pixels, np.random.default_rng(seed)) for seed in range(4)]
    assert {image[0, 0] for image in turned} == {200}
    assert len({image.tobytes() for image in turned}) == 4


def test_augmentation_is_the_same_for_any_number_of_workers(tiny, tmp_path):
    (alone,) = launch("train", tmp_path / "a", *tiny, "hardware.workers=0")
    (helped,) = launch("train", tmp_path / "b", *tiny, "hardware.workers=2")
    (plain,) = launch("train", tmp_path / "c", *tiny, "augment=false")
    assert helped.config["environment"]["workers"] == 2
    assert helped.scores().equals(alone.scores())
    assert not plain.scores().equals(alone.scores())
