"""Local binary patterns: the field's classical texture features."""

from collections.abc import Collection
from importlib.metadata import version

import numpy as np
from skimage.feature import local_binary_pattern

from fld.console import progress
from fld.data.inputs import Images
from fld.files import source_digest
from fld.parallel import in_threads

NEIGHBOURS_AND_RADII = ((8, 1), (16, 2), (24, 3))


def lbp_histograms(pixels: np.ndarray) -> np.ndarray:
    """Rotation-invariant uniform patterns at three scales, at the sensor's resolution: 54 values."""
    histograms = []
    for neighbours, radius in NEIGHBOURS_AND_RADII:
        codes = local_binary_pattern(pixels, neighbours, radius, "uniform").astype(int).ravel()
        histograms.append(np.bincount(codes, minlength=neighbours + 2) / codes.size)
    return np.concatenate(histograms)


def lbp_features(images: Images, rows: Collection[int], threads: int) -> np.ndarray:
    recipe = [source_digest("probing/lbp.py"), version("scikit-image")]

    def cached(row: int) -> np.ndarray:
        return images.cache.get_or_compute(images.key(row, recipe), lambda: lbp_histograms(images.pixels(row)))

    return np.stack(list(in_threads(cached, progress(rows, "Computing LBP"), threads)))
