import io
import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from fld.images.decoding import UnreadableImage, decode
from tests.helpers import TINY, a_print, launch, run_fld

PIXELS = a_print()


def saved(image, kind, **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF"])
@pytest.mark.parametrize("mode", ["L", "P", "RGB", "RGBA"])
def test_every_mode_gives_the_same_pixels(mode, kind):
    assert np.array_equal(decode(saved(Image.fromarray(PIXELS).convert(mode), kind)), PIXELS)


@pytest.mark.parametrize(("kind", "order"), [("PNG", "<"), ("TIFF", "<"), ("TIFF", ">")])
@pytest.mark.parametrize("scale", [256, 257])
def test_sixteen_bits_do_not_clip(kind, order, scale):
    deep = (PIXELS.astype(int) * scale).astype(f"{order}u2")
    assert np.array_equal(decode(saved(Image.fromarray(deep), kind)), PIXELS)


def test_lossy_formats_come_close(tmp_path):
    import wsq  # noqa: F401

    pixels = a_print(shape=(256, 256))
    for name in ("a.jpg", "a.wsq"):
        Image.fromarray(pixels).save(tmp_path / name)
        assert np.corrcoef(decode((tmp_path / name).read_bytes()).ravel(), pixels.ravel())[0, 1] > 0.97


@pytest.mark.parametrize("kind", ["PNG", "BMP", "TIFF", "JPEG"])
def test_truncated_files_are_unreadable(kind):
    whole = saved(Image.fromarray(PIXELS), kind)
    with pytest.raises(UnreadableImage):
        decode(whole[: len(whole) // 2])


@pytest.mark.parametrize("side", [4097, 12_000, 60_000])
def test_huge_images_are_refused_from_their_header(side):
    png = saved(Image.fromarray(PIXELS), "PNG")
    header = b"IHDR" + struct.pack(">II", side, side) + png[24:29]
    with pytest.raises(UnreadableImage, match="limit of 16,777,216 pixels"):
        decode(png[:12] + header + struct.pack(">I", zlib.crc32(header)) + png[33:])


def test_unreadable_files_are_all_listed_and_skipping_them_counts_in_frej(own_prints, tmp_path):
    root = own_prints.rename(tmp_path / "mes empreintes [é], (1)")
    (root / "Training/Live/1_1.png").write_bytes(b"")
    (root / "Testing/Live/8_1.png").write_bytes((root / "Testing/Live/8_1.png").read_bytes()[:300])
    Image.new("L", (112, 128), 255).save(root / "Testing/Live/8_2.png")
    job = ["data=folder", f"data.root={root}", *TINY]
    refused = run_fld("train", *job, f"out={tmp_path}/out")
    assert refused.status == 1
    assert "1_1.png: empty file" in refused.err and "8_1.png: " in refused.err

    (run,) = launch("train", tmp_path / "out", *job, "skip_unreadable=true", "threshold=0")
    assert (run.metrics["test"]["frej"], run.metrics["test"]["bpcer"]) == (2 / 24, 2 / 12)
    assert run.scores().score.isna().sum() == 2
