"""The pictures of the explanation page, as data URLs."""

import base64
import io

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure
from PIL import Image

_LONGEST_SIDE = 500
_MOSAIC_SIDE = 4


def print_panel(pixels: np.ndarray) -> str:
    return _url(_shrunk(pixels))


def overlay(pixels: np.ndarray, heat: np.ndarray, signed: bool) -> str:
    """`heat` is stretched over the print. Signed heat lies from -1 to 1; other heat is scaled to its own range."""
    base = _shrunk(pixels).convert("RGB")
    unit = (heat + 1) / 2 if signed else _stretched(heat)
    smooth = np.asarray(Image.fromarray(unit.astype(np.float32)).resize(base.size, Image.Resampling.BILINEAR))
    return _url(Image.blend(base, _coloured(smooth, signed), 0.35))


def colour_bar(signed: bool) -> str:
    """An overlay's colours, from its lowest heat to its highest."""
    return _url(_coloured(np.linspace(0, 1, 256)[None], signed))


def mosaic(maps: np.ndarray) -> str:
    tiles = [np.pad(_stretched(each), ((0, 1), (0, 1)), constant_values=1) for each in maps[: _MOSAIC_SIDE**2]]
    grid = np.block([tiles[row * _MOSAIC_SIDE : (row + 1) * _MOSAIC_SIDE] for row in range(len(tiles) // _MOSAIC_SIDE)])
    image = Image.fromarray((255 * grid[:-1, :-1]).astype(np.uint8))
    zoom = max(1, _LONGEST_SIDE // image.width)
    return _url(image.resize((image.width * zoom, image.height * zoom), Image.Resampling.NEAREST))


def weight_histogram(weights: np.ndarray) -> str:
    figure = Figure(figsize=(2.4, 2.6), dpi=160, layout="tight")
    figure.add_subplot(xlabel="gate weight", ylabel="channels").hist(weights, bins=30, range=(0, 1))
    png = io.BytesIO()
    figure.savefig(png, format="png")
    return _url(Image.open(png))


def _coloured(unit: np.ndarray, signed: bool) -> Image.Image:
    return Image.fromarray(colormaps["bwr" if signed else "viridis"](unit, bytes=True)[..., :3])


def _stretched(values: np.ndarray) -> np.ndarray:
    return (values - values.min()) / (np.ptp(values) + 1e-12)


def _shrunk(pixels: np.ndarray) -> Image.Image:
    image = Image.fromarray(pixels)
    image.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    return image


def _url(image: Image.Image) -> str:
    png = io.BytesIO()
    image.save(png, "PNG", compress_level=1)
    return "data:image/png;base64," + base64.b64encode(png.getvalue()).decode()
