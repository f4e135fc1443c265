"""Times each way from a netCDF file to a result in Python, beside xarray with numpy. It prints Markdown."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import hsicov
import numpy as np
import xarray
from package import best_seconds

SHAPES = (100, 100, 100), (500, 600, 224)


def table_of(path: Path) -> Any:
    with xarray.open_dataarray(path) as cube:
        return cube.values.reshape(-1, cube.shape[-1])


def write_rx(path: Path, output: Path) -> None:
    table = table_of(path)
    centred = table - table.mean(0)
    whitened = centred @ np.linalg.inv(np.linalg.cholesky(centred.T @ centred / (len(table) - 1))).T
    np.einsum("ij,ij->i", whitened, whitened).astype("f4").tofile(output)


def routes(path: Path, folder: Path) -> dict[str, tuple[Callable[[], Any], Callable[[], Any]]]:
    def covariance() -> Any:
        return np.cov(table_of(path), rowvar=False)

    return {
        "`cov(path)`": (lambda: hsicov.cov(path), covariance),
        "`cov(hsicov.open(path))`": (lambda: hsicov.cov(hsicov.open(path)), covariance),
        "`cov(xarray.open_dataarray(path))`": (lambda: hsicov.cov(xarray.open_dataarray(path)), covariance),
        "`hsicov.open(path).values`": (lambda: hsicov.open(path).values, lambda: table_of(path)),
        "`rx(path, output=)`": (
            lambda: hsicov.rx(path, output=folder / "rx.img"),
            lambda: write_rx(path, folder / "rx"),
        ),
    }


def main() -> None:
    print("| Route | int16 | hsicov, ms | xarray and numpy, ms |\n|---|---|--:|--:|")
    for shape in SHAPES:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "cube.nc"
            values = np.random.default_rng(0).integers(0, 4096, shape, np.int16)
            xarray.DataArray(values, dims=("y", "x", "band"), name="radiance").to_netcdf(path)
            for name, calls in routes(path, Path(folder)).items():
                own, peer = (1e3 * best_seconds(call, 0.5) for call in calls)
                print(f"| {name} | {' x '.join(map(str, shape))} | {own:.1f} | {peer:.1f} |", flush=True)


if __name__ == "__main__":
    main()
