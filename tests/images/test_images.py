import io
import struct
import tempfile
import zlib

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from fld.errors import InputError
from fld.images.decoding import UnreadableImage, decode, is_image_name, read_bytes, read_header
from fld.images.header import choose_dpi
from fld.samples.loading import with_dpi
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


@pytest.mark.parametrize("bits", [8, 10, 12, 14])
def test_fewer_bits_stored_in_sixteen_give_the_same_pixels(bits):
    assert np.array_equal(decode(saved(Image.fromarray(PIXELS.astype(np.uint16) << (bits - 8)), "PNG")), PIXELS)


def test_white_is_zero_and_jpeg_2000_give_the_same_pixels():
    inverted = Image.fromarray((255 - PIXELS.astype(np.uint16)) * 257)
    assert np.array_equal(decode(saved(inverted, "TIFF", tiffinfo={262: 0})), PIXELS)
    assert np.array_equal(decode(saved(Image.fromarray(PIXELS), "JPEG2000")), PIXELS)
    assert is_image_name("lossless.jp2")


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("a.fir", b"FIR\0", "ISO 19794-4"),
        ("a.png", b"FIR\x00020\0", "ISO 19794-4"),
        ("a.an2", b"1.001:", "ANSI/NIST"),
        ("a.raw", PIXELS.tobytes(), "raw pixels"),
        ("thin.png", saved(Image.new("L", (1_000_000, 1)), "PNG"), "1000000 x 1 pixels is too thin"),
    ],
    ids=["fir", "renamed", "an2", "raw", "thin"],
)
def test_other_formats_and_absurd_shapes_are_refused_by_name(tmp_path, name, content, said):
    (tmp_path / name).write_bytes(content)
    assert is_image_name(name)
    with pytest.raises(UnreadableImage, match=said):
        decode(read_bytes(tmp_path / name))


@pytest.mark.parametrize(
    ("kind", "options", "dpi", "compression"),
    [
        ("PNG", {"dpi": (1000, 1000)}, 1000, ""),
        ("PNG", {"dpi": (72, 72)}, np.nan, ""),
        ("BMP", {}, np.nan, ""),
        ("JPEG", {"dpi": (500, 500)}, 500, "jpeg"),
        ("JPEG2000", {}, np.nan, ""),
        ("JPEG2000", {"irreversible": True}, np.nan, "jpeg2000"),
    ],
)
def test_headers(kind, options, dpi, compression):
    header = read_header(saved(Image.fromarray(PIXELS), kind, **options))
    assert (header.tagged_dpi, header.compression) == (pytest.approx(dpi, nan_ok=True), compression)


@pytest.mark.parametrize(
    ("stated", "listed", "tagged", "dpi"),
    [(500, 1000, 2000, 500), (None, 569, 500, 569), (None, np.nan, 1000, 1000), (None, None, np.nan, 500)],
)
def test_the_one_rule_for_resolution(stated, listed, tagged, dpi):
    assert choose_dpi(stated, listed, tagged) == dpi


def test_a_tag_that_conflicts_or_that_only_some_files_have_is_a_question():
    images = pd.DataFrame({"path": ["a", "b"], "sensor": "S", "problem": "", "tagged_dpi": [1000, np.nan]})
    for listed, said in ((500, "listed with 500 dpi"), (np.nan, "1 have no tag")):
        with pytest.raises(InputError, match=f"{said}.*data.dpi=1000"):
            with_dpi(images.assign(dpi=listed, stated_dpi=np.nan))
    assert with_dpi(images.assign(dpi=500, stated_dpi=500)).dpi.tolist() == [500, 500]


@pytest.mark.parametrize("gigabytes", [0, 1])
def test_a_cache_that_cannot_be_written_only_costs_speed(tmp_path, monkeypatch, gigabytes):
    (tmp_path / "file").touch()
    monkeypatch.setenv("FLD_CACHE", str(tmp_path / "file/cache"))  # not even root can make this folder
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    data = ["data.train_subjects=1", "data.test_subjects=0", "data.size=[96,96]"]
    result = run_fld("audit", *data, f"cache.gigabytes={gigabytes}", f"out={tmp_path}/audit")
    assert (result.status, "6 synthetic images" in result.out) == (0, True), result.err
