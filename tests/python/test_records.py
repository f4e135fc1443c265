"""The files that Python writes say how they were made."""

import json

import hsicov
import numpy as np
import pytest


def test_each_raster_has_its_own_warnings(tmp_path):
    cube = np.random.default_rng(1).normal(50, 3, (20, 15, 4))
    paths = [tmp_path / "padded.hdr", tmp_path / "plain.hdr"]
    for path, padding in zip(paths, (b"abc", b""), strict=True):
        path.write_text("ENVI\nlines=20\nsamples=15\nbands=4\ndata type=5\ninterleave=bip\nbyte order=0\n")
        path.with_suffix(".img").write_bytes(cube.tobytes() + padding)
    with pytest.warns(Warning):
        hsicov.rx(paths, shrinkage=0.125, output=tmp_path / "{name}-rx.img")
    padded, plain = ((tmp_path / f"{path.stem}-rx.img.hdr").read_text() for path in paths)
    for header in (padded, plain):
        assert f"hsicov version = {hsicov.__version__}" in header and "hsicov shrinkage = 0.125" in header
    assert "hsicov warning 1" in padded and "hsicov warning" not in plain


def test_saved_statistics(tmp_path):
    cube = np.random.default_rng(2).normal(50, 3, (20, 15, 4))
    cube[..., 2] = np.nan
    with pytest.warns(Warning):
        hsicov.stats(cube, valid_max=90).save(tmp_path / "s.json")
    record = json.loads((tmp_path / "s.json").read_text())
    assert record["settings"] == {"valid_max": 90} and len(record["warnings"]) == 1
