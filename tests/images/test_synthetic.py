import numpy as np
import pytest

from fld.data.augment import RotateAndScale
from fld.images.prints import MATERIALS
from tests.helpers import a_print, launch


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
