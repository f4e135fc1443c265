#!/usr/bin/env python3
"""Times --glt and a reprojected --mask on a scene of EMIT's size.

Each is shown beside the same run without it, and beside the separate step that it replaces.
"""

import argparse
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
from measure import Kind, Row, add_program_option, run_once
from numpy.typing import NDArray

LINES, SAMPLES, BANDS, SIDE = 1280, 1242, 24, 2200
REPEATS = 3

# As the tools of NASA's EMIT tutorials do it, with all of the scores in memory.
NUMPY_GATHER = f"""
import sys, numpy as np
scores = np.fromfile(sys.argv[1], "f4").reshape(-1, {LINES}, {SAMPLES})
sample, line = abs(np.fromfile(sys.argv[2], "i4").reshape(2, {SIDE}, {SIDE}))
valid = (sample > 0) & (line > 0)
out = np.full((len(scores), {SIDE}, {SIDE}), np.nan, "f4")
out[:, valid] = scores[:, line[valid] - 1, sample[valid] - 1]
out.tofile(sys.argv[3])
"""


def write(path: Path, planes: NDArray[np.generic], map_info: str) -> Path:
    planes.tofile(path)
    bands, lines, samples = planes.shape
    data_type = {"uint8": 1, "int32": 3, "float32": 4}[planes.dtype.name]
    path.with_suffix(".hdr").write_text(
        f"ENVI\nsamples = {samples}\nlines = {lines}\nbands = {bands}\ndata type = {data_type}\n"
        f"interleave = bsq\nmap info = {{{map_info}}}\n"
    )
    return path


def turned_table() -> NDArray[np.int32]:
    y, x = (np.indices((SIDE, SIDE)) - SIDE / 2) * 0.8
    line, sample = 0.8 * y + 0.6 * x + LINES / 2, 0.8 * x - 0.6 * y + SAMPLES / 2
    inside = (line >= 0) & (line < LINES) & (sample >= 0) & (sample < SAMPLES)
    return np.where(inside, np.stack([sample, line]) + 1, 0).astype(np.int32)


def rows_for(hsicov: str, folder: Path) -> list[Row]:
    rng = np.random.default_rng(1)
    degrees = "Geographic Lat/Lon, 1, 1, -117.1, 37.1, 0.0005, 0.0005, WGS-84"
    utm = "UTM, 1, 1, 500000, 4100000, 60, 60, 11, North, WGS-84"
    cube = write(folder / "cube.img", rng.random((BANDS, LINES, SAMPLES), np.float32), utm)
    table = write(folder / "glt.img", turned_table(), degrees)
    mask = write(folder / "mask.img", rng.integers(2, size=(1, SIDE, SIDE), dtype=np.uint8), degrees)
    rows = []
    for count in (3, BANDS):
        pca = f"{hsicov} pca {cube} -k {count} --device cpu"
        gather = [
            sys.executable,
            "-c",
            NUMPY_GATHER,
            f"{folder}/plain.img",
            str(table),
            f"{folder}/numpy.img",
        ]
        rows += [
            Row(f"pca -k {count}", Kind.HSICOV, shlex.split(f"{pca} -o {folder}/plain.img")),
            Row("  then numpy's gather", Kind.PEER, gather),
            Row(
                f"pca -k {count} --glt", Kind.HSICOV, shlex.split(f"{pca} --glt {table} -o {folder}/map.img")
            ),
        ]
    extent = f"500000 {4100000 - 60 * LINES} {500000 + 60 * SAMPLES} 4100000"
    warp = f"gdalwarp -q -overwrite -t_srs EPSG:32611 -tr 60 60 -te {extent} {mask} {folder}/laid.tif"
    covariance = f"{hsicov} {cube} --device cpu -o {folder}/cov.npy --mask"
    return [
        *rows,
        Row("gdalwarp of a mask", Kind.PEER, shlex.split(warp)),
        Row("  then covariance", Kind.HSICOV, shlex.split(f"{covariance} {folder}/laid.tif")),
        Row("covariance that lays the mask", Kind.HSICOV, shlex.split(f"{covariance} {mask}")),
    ]


def main(hsicov: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = rows_for(hsicov, folder)
        for row in rows * REPEATS:
            run_once(row)
        if (folder / "map.img").read_bytes() != (folder / "numpy.img").read_bytes():
            sys.exit("the maps of hsicov and numpy differ")
    print("| Run | Seconds | Resident MiB |\n|---|--:|--:|")
    for row in rows:
        cells = row.failure or f"{row.seconds:.2f} | {max(run.resident_mib for run in row.runs):.0f}"
        print(f"| {row.title} | {cells} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    add_program_option(parser)
    main(str(parser.parse_args().hsicov))
