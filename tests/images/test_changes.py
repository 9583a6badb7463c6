import pickle

import numpy as np
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from fld.images import changes, prints
from fld.images.changes import HARSH, ORDINARY
from fld.images.wavelets import wavelet_compress
from tests.helpers import REPOSITORY

EVERY = ORDINARY | HARSH


@pytest.fixture(scope="module")
def finger():
    random = np.random.default_rng(0)
    return prints.draw_print(random, random, prints.LIVE, prints.SCANNERS[0], (187, 150), 500)


def changed(name, pixels):
    return EVERY[name](pixels, np.random.default_rng(0))


@pytest.mark.parametrize("name", EVERY)
def test_a_change_repeats_and_leaves_its_input_alone(name, finger):
    if name == changes.WSQ:
        pytest.importorskip("wsq")
    given = finger.copy()
    result = changed(name, given)
    assert result.dtype == np.uint8 and not np.array_equal(result, finger)
    assert np.array_equal(given, finger) and np.array_equal(result, changed(name, finger))
    assert changed(name, finger[:9, :5]).size


def test_changes_have_the_strength_that_their_names_say(finger):
    grey = np.full((99, 99), 155, np.uint8)
    assert [changed(name, grey)[0, 0] for name in ("darkened", "half the ink", "inverted")] == [62, 205, 100]
    assert changed("noise 3", grey).std() == pytest.approx(3, abs=0.1)
    grey[:, 50] = 0
    assert (changed("thicker ridges", grey)[0] == 0).sum() == 3
    assert set(changed("binarised", finger).flat) == {0, 255}
    assert changed("doubled", finger).shape == (374, 300)


def test_the_crop_finds_a_finger_in_a_corner(finger):
    cropped = changed("cropped to 96", np.pad(finger, [(0, 400), (400, 0)], "edge"))
    assert cropped.shape == (96, 96) and cropped.std() > 0.7 * finger[60:130, 40:110].std()


def test_wavelet_compression_keeps_ridges_and_loses_more_when_coarser(finger):
    fine, coarse = (np.std(wavelet_compress(finger, bits) - finger) for bits in (3, 0.6))
    assert fine < coarse < finger.std() / 3


def test_the_training_mix_is_seeded_and_survives_pickling(finger):
    mix = instantiate(OmegaConf.load(REPOSITORY / "conf/augmentation/capture.yaml"), share=0.8)
    copy = pickle.loads(pickle.dumps(mix))
    views = [mix(finger, np.random.default_rng(seed)) for seed in range(8)]
    assert all(np.array_equal(view, copy(finger, np.random.default_rng(seed))) for seed, view in enumerate(views))
    assert len({view.tobytes() for view in views}) == 8
