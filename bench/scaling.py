"""Runs awkward jobs at one size and at ten times that, and prints how their cost grows.

The rows of Python need the package.
"""

import argparse
import gzip
import json
import resource
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from containers import Container, write_container
from envi import Array, Cube, header_of, save
from measure import Command, Kind, Row, add_program_option, run_once

FACTOR = 10
ALL = sys.maxsize  # as a chunk's side


@dataclass(frozen=True)
class Workshop:
    """Where a job makes its inputs."""

    hsicov: Path
    folder: Path
    times: int  # 1, or FACTOR

    def container(self, name: str, pixels: Array, container: Container) -> Command:
        path = self.folder / (name + container.suffix)
        write_container(path, pixels, container, self.hsicov)
        return [path, *container.flags]

    def command(self, *words: str | Path) -> Command:
        return [self.hsicov, *words, "--device", "cpu", "-o", self.folder / "out.bin"]


def noise(shape: tuple[int, int, int], dtype: str, high: int = 64) -> Array:
    return np.random.default_rng(0).integers(0, high, shape, np.dtype(dtype))


def tiled_cube(shop: Workshop, lines: int, samples: int) -> Command:
    return shop.container("cube", noise((lines, samples, 3), "u1"), Container(".tif", (256, 256, 3)))


def gzipped_mask(shop: Workshop) -> Command:
    lines, samples = 2048 * shop.times, 2048
    mask = save(noise((lines, samples, 1), "u1", 2), shop.folder / "mask.img")
    mask.data.write_bytes(gzip.compress(mask.data.read_bytes(), 1))
    return shop.command(*tiled_cube(shop, lines, samples), "--mask", mask.header)


def striped_mask(shop: Workshop, lines: int, samples: int, strip_lines: int) -> Command:
    mask = shop.container(
        "mask", noise((lines, samples, 1), "u1", 2), Container(".tif", (strip_lines, ALL, 1))
    )
    return shop.command(*tiled_cube(shop, lines, samples), "--mask", *mask)


def large_chunks(container: Container, *flags: str) -> Callable[[Workshop], Command]:
    return lambda shop: shop.command(
        *shop.container("cube", noise((400 * shop.times, 500, 50), "i2"), container), *flags
    )


def many_labels(shop: Workshop) -> Command:
    count, pixels_each = 100_000 * shop.times, 4
    labels = np.random.default_rng(0).permutation(count * pixels_each) // pixels_each + 1
    classes = save(labels.astype("i4").reshape(-1, 1000, 1), shop.folder / "classes.img")
    cube = save(noise((classes.shape[0], 1000, 2), "u1"), shop.folder / "cube.img")
    return shop.command(cube.header, "--classes", classes.header)


def many_columns(shop: Workshop) -> Command:
    stored = noise((200, 50, 600 * shop.times), "u1").astype("f4")
    cube = Cube(
        shop.folder / "cube.hdr", shop.folder / "cube.img", (200, stored.shape[2], 50), stored.dtype, "bil"
    )
    stored.tofile(cube.data)
    cube.write_header()
    return shop.command("detect", cube.header, "--columns", "1", "--memory", "8M")


def many_polygons(shop: Workshop) -> Command:
    lines, samples, turn = 1000 * shop.times, 2000, np.linspace(0, 2 * np.pi, 21)
    cube = save(noise((lines, samples, 1), "u1"), shop.folder / "cube.img")
    place = "map info = {Geographic Lat/Lon, 1, 1, 0, 0, 1e-4, 1e-4, WGS-84}\n"
    cube.header.write_text(cube.header.read_text() + place)
    centres = np.random.default_rng(0).random((2000 * shop.times, 1, 2)) * (samples, -lines)
    rings = 1e-4 * (centres + 4 * np.c_[np.cos(turn), np.sin(turn)].round(9))
    shapes = [{"type": "Polygon", "coordinates": [ring]} for ring in rings.tolist()]
    features = [{"type": "Feature", "properties": {}, "geometry": shape} for shape in shapes]
    mask = shop.folder / "mask.geojson"
    mask.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return shop.command(cube.header, "--mask", mask, "--memory", "32M")


def eastward_line(shop: Workshop) -> Command:
    lines, samples = 4000 * shop.times, 300
    cube = save(noise((lines, samples, 3), "u1"), shop.folder / "cube.img")
    table = save(np.indices((samples, lines), "i4").transpose(1, 2, 0) + 1, shop.folder / "glt.img")
    return shop.command("pca", cube.header, "-k", "1", "--glt", table.header)


def list_copies(shop: Workshop, cube: Cube, count: int) -> Path:
    names = [shop.folder / f"{number}.img" for number in range(count)]
    for name in names:
        name.hardlink_to(cube.data)
        header_of(name).hardlink_to(cube.header)
    (shop.folder / "cubes.txt").write_text("".join(f"{name}\n" for name in names))
    return shop.folder / "cubes.txt"


def list_cubes(shop: Workshop) -> Path:
    return list_copies(shop, save(noise((4, 4, 20), "i2"), shop.folder / "cube.img"), 500 * shop.times)


def list_sums(shop: Workshop) -> Path:
    subprocess.run(
        [shop.hsicov, "--list", list_cubes(shop), "-q", "-o", shop.folder / "{name}.hcs"], check=True
    )
    (shop.folder / "sums.txt").write_text("".join(f"{name}\n" for name in shop.folder.glob("*.hcs")))
    return shop.folder / "sums.txt"


LIBRARY_CLIENT = """
import ctypes, sys
library = ctypes.CDLL(sys.argv[1])
library.hsicov_new.restype = ctypes.c_void_p
handle = ctypes.c_void_p(library.hsicov_new())
sys.exit(any(library[sys.argv[2]](handle, line.strip()) for line in open(sys.argv[3], "rb")))
"""


def library_calls(shop: Workshop, function: str, files: Path) -> Command:
    return [sys.executable, "-c", LIBRARY_CLIENT, shop.hsicov.with_name("libhsicov.so"), function, files]


def flat_ground(shop: Workshop) -> Command:
    pixels = noise((200 * shop.times, 200, 12), "i2")
    pixels[20:, :, 4] = 4095
    cube = save(pixels, shop.folder / "cube.img")
    return shop.command("detect", cube.header, "--window", "5,45")


def batch(shop: Workshop, *words: str | Path) -> Command:
    cube = save(noise((60, 4, 12), "i2") + 1000, shop.folder / "cube.img")
    wavelengths = np.linspace(2200, 2400, 12)
    np.savetxt(shop.folder / "gas.txt", np.c_[wavelengths, -(np.sin(wavelengths) ** 2)])
    cube.header.write_text(f"{cube.header.read_text()}wavelength = {{{', '.join(map(str, wavelengths))}}}\n")
    cubes = list_copies(shop, cube, 300 * shop.times)
    output = "{name}-out.img" if words else "{name}-out.npy"
    return [shop.hsicov, *words, "--list", cubes, "-q", "-o", shop.folder / output]


def python(code: str) -> Callable[[Workshop], Command]:
    start = "import hsicov, numpy as np; random = np.random.default_rng(0)"
    return lambda shop: [sys.executable, "-W", "ignore", "-c", f"{start}; n = {shop.times}; {code}"]


def stored_array(shop: Workshop) -> Command:
    import h5py

    with h5py.File(shop.folder / "cube.h5", "w") as file:
        file["cube"] = noise((1000 * shop.times, 500, 50), "i2")
    return python(f"import h5py; hsicov.cov(h5py.File({str(shop.folder / 'cube.h5')!r})['cube'])")(shop)


# Each makes its inputs, and returns its command.
ROWS: dict[str, Callable[[Workshop], Command]] = {
    "A gzipped mask under a tiled cube": gzipped_mask,
    "A one-strip mask under a tiled cube": lambda shop: striped_mask(shop, 2048 * shop.times, 2048, ALL),
    "A mask in lines under a wide tiled cube": lambda shop: striped_mask(shop, 512, 8192 * shop.times, 1),
    "netCDF with a chunk for each band, in 64M": large_chunks(
        Container(".nc", (ALL, ALL, 1), "bsq"), "--memory", "64M"
    ),
    "Zarr with a chunk for each band, in 64M": large_chunks(
        Container(".zarr", (ALL, ALL, 1), "bsq"), "--memory", "64M"
    ),
    "GeoTIFF with a strip for each band, in 16M": large_chunks(
        Container(".tif", (ALL, ALL, 1), "bsq"), "--memory", "16M"
    ),
    "GeoTIFF in one strip, in 16M": large_chunks(Container(".tif", (ALL, ALL, ALL)), "--memory", "16M"),
    "A GeoJSON mask of 2,000 polygons, in 32M": many_polygons,
    "--glt of 4,000 lines that run east": eastward_line,
    "100,000 class labels": many_labels,
    "600 columns of a BIL cube, in 8M": many_columns,
    "Local RX over flat ground": flat_ground,
    "A batch of 300 covariances": batch,
    "A batch of 300 for pca": lambda shop: batch(shop, "pca"),
    "A batch of 300 for mnf": lambda shop: batch(shop, "mnf"),
    "A batch of 300 for detect": lambda shop: batch(shop, "detect"),
    "A batch of 300 for plume": lambda shop: batch(shop, "plume", "--absorption", shop.folder / "gas.txt"),
    "Python: a loop over 2,000 groups": python(
        "s = hsicov.stats(random.random((32000 * n, 4)), by=np.arange(32000 * n) // 16)\n"
        "[s[i].mean for i in s]"
    ),
    "Python: 500 chips with labels of their own": python(
        "by = np.arange(80000 * n).reshape(-1, 8, 20) // 16\n"
        "hsicov.stats(random.random((500 * n, 4, 8, 20)), 1, by=by)"
    ),
    "Python: 50 MB that h5py has opened": stored_array,
    "A pool of 500 cubes": lambda shop: shop.command("--list", list_cubes(shop), "--pool"),
    "A merge of 500 files": lambda shop: [
        shop.hsicov,
        "merge",
        "--list",
        list_sums(shop),
        "-o",
        shop.folder / "out.bin",
    ],
    "500 calls of hsicov_scan": lambda shop: library_calls(shop, "hsicov_scan", list_cubes(shop)),
    "500 calls of hsicov_load": lambda shop: library_calls(shop, "hsicov_load", list_sums(shop)),
}


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def measure(title: str, times: int, arguments: argparse.Namespace) -> tuple[float, float]:
    """The least CPU seconds and the most resident MiB."""
    with tempfile.TemporaryDirectory(prefix="hsicov-bench-", dir=arguments.folder) as folder:
        row = Row(title, Kind.HSICOV, ROWS[title](Workshop(arguments.hsicov.resolve(), Path(folder), times)))
        seconds = []
        for _ in range(arguments.repeats):
            start = children_seconds()
            run_once(row)
            if row.failure:
                sys.exit(f"{title}: {row.failure}")
            seconds.append(children_seconds() - start)
    return min(seconds), max(run.resident_mib for run in row.runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("words", nargs="*", metavar="WORD", help="run only the jobs whose titles have one of these")
    add_program_option(parser)
    add("--folder", type=Path, help="where inputs are made and then removed")
    add("--repeats", type=int, default=3, help="runs of each command (default: 3)")
    arguments = parser.parse_args()
    print(f"| Job | CPU seconds | At {FACTOR} times the size | Growth | Peak MiB | At {FACTOR} times |")
    print("|---|--:|--:|--:|--:|--:|")
    for title in ROWS:
        if not arguments.words or any(word in title for word in arguments.words):
            (small, small_mib), (large, large_mib) = (
                measure(title, times, arguments) for times in (1, FACTOR)
            )
            figures = f"{small:.2f} | {large:.2f} | {large / small:.1f} | {small_mib:.0f} | {large_mib:.0f}"
            print(f"| {title} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
