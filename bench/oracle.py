"""The right answers, and how far an output is from them."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
from envi import Array, header_of, open_cube
from peers import CLASS_COMPONENTS, CLASSES, COMPONENTS, target_of, training_of
from scenes import Scene

BLOCK_LINES = 64


def valid_pixels(scene: Scene, lines: slice) -> Array:
    values = scene.tile[lines]
    valid: Array = np.asarray(np.isfinite(values).all(axis=-1))
    if scene.cube.fill is not None:
        valid &= (values != scene.cube.fill).all(axis=-1)
    if scene.mask:
        valid &= scene.mask.pixels()[lines, : values.shape[1], 0] != 0
    return valid


def weighted_blocks(scene: Scene) -> Iterator[tuple[int, Array]]:
    """The tile's valid pixels, each block with the number of times that the cube holds it."""
    repeats, extra = divmod(scene.cube.shape[0], len(scene.tile))
    for weight, first, end in ((repeats + 1, 0, extra), (repeats, extra, len(scene.tile))):
        for line in range(first, end, BLOCK_LINES):
            lines = slice(line, min(line + BLOCK_LINES, end))
            yield weight, scene.tile[lines][valid_pixels(scene, lines)].astype("f8")


def statistics(scene: Scene) -> tuple[Array, Array]:
    """Mean and covariance: correctly rounded for 8- and 16-bit integers, else from two passes."""
    exact = scene.tile.dtype.kind in "iu" and scene.tile.dtype.itemsize <= 2
    bands, wide = scene.tile.shape[2], np.dtype("i8" if exact else np.longdouble)
    count, sums, cross = 0, np.zeros(bands, wide), np.zeros((bands, bands), wide)
    for weight, block in weighted_blocks(scene):
        count += weight * len(block)
        sums += weight * block.sum(axis=0).astype(wide)
    if count < 2:
        raise SystemExit(f"{scene.cube.header}: too few pixels are valid in every band; name another scene")
    mean = (sums / count).astype("f8")

    sums[:] = 0
    for weight, block in weighted_blocks(scene):
        block -= np.rint(mean) if exact else mean
        sums += weight * block.sum(axis=0).astype(wide)
        cross += weight * (block.T @ block).astype(wide)
    if exact:  # Python's integers do not overflow, and their division rounds once.
        sums, cross = sums.astype(object), cross.astype(object)
    return mean, ((count * cross - np.outer(sums, sums)) / (count * (count - 1))).astype("f8")


def matrix_error(got: Array, want: Array) -> float:
    """The worst entry, in units of sigma_i sigma_j."""
    sigma = np.sqrt(np.diag(want))
    scale = np.outer(sigma, sigma)
    return float(np.max(np.abs(got.reshape(want.shape) - want) / np.where(scale > 0, scale, 1)))


def columns_error(scene: Scene, output: Path) -> float:
    """Of the first, middle and last columns."""
    _, samples, bands = scene.cube.shape
    got = np.memmap(output, "<f8", "r", shape=(samples, bands, bands))
    errors = []
    for sample in (0, samples // 2, samples - 1):
        _, want = statistics(replace(scene, tile=scene.tile[:, sample : sample + 1]))
        errors.append(matrix_error(got[sample], want))
    return float(np.max(errors))


def filter_scores(centred: Array, mean: Array, covariance: Array) -> Array:
    offset = target_of(len(mean)) - mean
    weights = np.linalg.solve(covariance, offset)
    return np.asarray(centred @ weights[:, np.newaxis] / (offset @ weights))


def column_filters_error(scene: Scene, output: Path) -> float:
    """Of the first, middle and last columns, as a share of each one's range."""
    lines, samples, _ = scene.cube.shape
    got, rows = open_cube(header_of(output)).pixels(), np.arange(lines) % len(scene.tile)
    errors = []
    for sample in (0, samples // 2, samples - 1):
        mean, covariance = statistics(replace(scene, tile=scene.tile[:, sample : sample + 1]))
        want = filter_scores(scene.tile[:, sample] - mean, mean, covariance)
        errors.append(np.max(np.abs(got[:, sample] - want[rows])) / np.ptp(want))
    return float(np.max(errors))


def raster_error(scene: Scene, task: str, mean: Array, covariance: Array, output: Path) -> float:
    """Of the first, middle and last lines, as a share of each output band's range."""
    lines = np.array([0, scene.cube.shape[0] // 2, scene.cube.shape[0] - 1])
    rows = lines % len(scene.tile)
    valid = np.concatenate([valid_pixels(scene, slice(row, row + 1)) for row in rows])
    centred = scene.tile[rows][valid] - mean
    got = open_cube(header_of(output)).pixels()[lines][valid]
    if task == "rx":
        want = (centred * np.linalg.solve(covariance, centred.T).T).sum(axis=1, keepdims=True)
    elif task == "mf":
        want = filter_scores(centred, mean, covariance)
    else:
        want = centred @ np.linalg.eigh(covariance)[1][:, ::-1][:, :COMPONENTS]
        want *= np.sign((want * got).sum(axis=0))  # programs differ in a component's sign
    return float(np.max(np.abs(got - want) / np.ptp(want, axis=0)))


def classes_error(scene: Scene, output: Path) -> float:
    """Of three lines: what a pixel's class costs beyond the best, as a share of the range."""
    cube, labels = scene.cube.pixels(), training_of(*scene.cube.shape[:2])
    lines = np.array([0, len(cube) // 2, len(cube) - 1])
    training = cube[labels > 0].astype("f8")
    axes = np.linalg.eigh(np.cov(training.T))[1][:, -CLASS_COMPONENTS:]
    costs = np.empty((*cube[lines].shape[:2], CLASSES))
    for index in range(CLASSES):
        own = training[labels[labels > 0] == index + 1] @ axes
        z, covariance = cube[lines] @ axes - own.mean(0), np.cov(own.T)
        costs[..., index] = np.linalg.slogdet(covariance)[1] + (z @ np.linalg.inv(covariance) * z).sum(2)
    got = open_cube(header_of(output)).pixels()[lines].astype(int) - 1
    return float(np.max(np.take_along_axis(costs, got, 2)[..., 0] - costs.min(2)) / np.ptp(costs))


class Oracle:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.mean, self.covariance = statistics(scene)

    def error(self, task: str, output: Path) -> float:
        if task == "covariance":
            return matrix_error(np.fromfile(output, "<f8"), self.covariance)
        if task == "columns":
            return columns_error(self.scene, output)
        if task == "classify":
            return classes_error(self.scene, output)
        if task == "mf-columns":
            return column_filters_error(self.scene, output)
        return raster_error(self.scene, task, self.mean, self.covariance, output)
