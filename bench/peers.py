"""The same jobs done with other tools, in float64 and without the fill.

peers.py                                  lists the peers that this Python has
peers.py PEER TASK CUBE.hdr OUT [MASK.hdr]  runs one
"""

import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
from envi import AXES, Array, Cube, open_cube, save

COMPONENTS = 10
CLASSES, CLASS_COMPONENTS = 16, 20
RASTER_TASKS = ("pca", "rx", "mf", "mf-columns", "classify")
COLUMN_TASKS = ("columns", "mf-columns")
TASKS = ("covariance", "columns", *RASTER_TASKS)


def target_of(bands: int) -> Array:
    """What the matched filter looks for."""
    return np.linspace(4000, 6000, bands)


def training_of(lines: int, samples: int) -> Array:
    """A patch for each class, along the diagonal. Together they cover a sixteenth of the scene."""
    rows, columns = np.arange(lines)[:, None] * CLASSES // lines, np.arange(samples) * CLASSES // samples
    return np.where(rows == columns, rows + 1, 0).astype("u1")


@dataclass(frozen=True)
class Job:
    task: str  # one of TASKS
    cube: Cube
    mask: Cube | None


@dataclass(frozen=True)
class Library:
    """What differs between numpy, CuPy and torch."""

    module: Any
    upload: Callable[[Array], Any]
    doubles: Callable[[Any], Any]  # a contiguous float64 copy
    download: Callable[[Any], Array]
    block_bytes: int


def chosen(job: Job, values: Any, lines: slice, upload: Callable[[Array], Any] = np.asarray) -> Any:
    """Which of lines x samples count, or None for all. Only a declared fill value is looked for."""
    valid = None
    if job.cube.fill is not None:
        valid = (values == values if np.isnan(job.cube.fill) else values != job.cube.fill).all(2)
    if job.mask:
        mask = upload(job.mask.pixels()[lines, :, 0] != 0)
        valid = mask if valid is None else valid & mask
    return valid


def blocks(job: Job, library: Library) -> Iterator[tuple[Any, Any]]:
    """Pixels x bands in float64, and which of them count."""
    cube, xp = job.cube, library.module
    step = max(1, library.block_bytes * cube.shape[0] // cube.bytes)
    if job.task in COLUMN_TASKS:  # a line gives each column only one pixel
        step = max(step, 512)
    for line in range(0, cube.shape[0], step):
        lines = slice(line, line + step)
        # Mapped anew, so that the pages of earlier blocks do not count as its memory.
        stored = cube.stored()[:, lines] if cube.interleave == "bsq" else cube.stored()[lines]
        values = xp.moveaxis(library.upload(stored), AXES[cube.interleave].index(2), 2)
        valid = chosen(job, values, lines, library.upload)
        if cube.interleave == "bip":
            pixels = library.doubles(values).reshape(-1, cube.shape[2])
        else:
            pixels = library.doubles(xp.moveaxis(values, 2, 0)).reshape(cube.shape[2], -1).T
        yield pixels, None if valid is None else valid.reshape(-1)


def block_statistics(job: Job, library: Library) -> tuple[Array, Array]:
    """The mean and covariance of each group: the whole scene, or each column."""
    xp = library.module
    _, samples, bands = job.cube.shape
    groups = samples if job.task in COLUMN_TASKS else 1
    count: Any = 0
    sums: Any = 0
    cross: Any = 0
    shift = None
    for pixels, valid in blocks(job, library):
        if valid is not None and not valid.any():
            continue
        if job.cube.dtype.itemsize > 2:  # sums of smaller integers are exact as they are
            shift = (pixels if valid is None else pixels[valid]).mean(0) if shift is None else shift
            pixels -= shift
        if valid is None:
            count += len(pixels) // groups
        else:
            pixels[~valid] = 0
            count += valid.reshape(-1, groups).sum(0).reshape(groups, 1, 1)
        grouped = xp.moveaxis(pixels.reshape(-1, groups, bands), 0, 1)
        sums += grouped.sum(1)[:, :, None]
        cross += (pixels.T @ pixels)[None] if groups == 1 else xp.moveaxis(grouped, 1, 2) @ grouped
    mean = sums / count
    covariance = (cross - mean * xp.moveaxis(sums, 1, 2)) / (count - 1)
    return library.download(mean[:, :, 0] + (0 if shift is None else shift)), library.download(covariance)


def matched_filter(job: Job, library: Library, means: Array, covariances: Array) -> Array:
    xp = library.module
    centres, offsets = library.upload(means), library.upload(target_of(means.shape[1]) - means)
    weights = xp.linalg.solve(library.upload(covariances), offsets[:, :, None])[:, :, 0]
    weights /= (weights * offsets).sum(1)[:, None]
    parts = []
    for pixels, valid in blocks(job, library):
        grouped = xp.moveaxis(pixels.reshape(-1, *means.shape), 0, 1)
        scores = ((grouped @ weights[:, :, None])[:, :, 0].T - (centres * weights).sum(1)).reshape(-1)
        if valid is not None:
            scores[~valid] = np.nan
        parts.append(library.download(scores).astype("f4"))
    return np.concatenate(parts)


def in_blocks(job: Job, library: Library) -> Array:
    means, covariances = block_statistics(job, library)
    if job.task in ("covariance", "columns"):
        return covariances
    if job.task in ("mf", "mf-columns"):
        return matched_filter(job, library, means, covariances)
    values, vectors = np.linalg.eigh(covariances[0])
    weights = vectors / np.sqrt(values) if job.task == "rx" else vectors[:, ::-1][:, :COMPONENTS].copy()
    offset, weights = library.upload(means[0] @ weights), library.upload(weights)
    parts = []
    for pixels, valid in blocks(job, library):
        scores = pixels @ weights
        scores -= offset
        if job.task == "rx":
            scores = (scores * scores).sum(1)
        if valid is not None:
            scores[~valid] = np.nan
        parts.append(library.download(scores).astype("f4"))
    return np.concatenate(parts)


NUMPY = Library(np, np.asarray, lambda x: x.astype("f8", order="C"), np.asarray, 8 << 20)


def numpy_blocks(job: Job) -> Array:
    return in_blocks(job, NUMPY)


def cupy_blocks(job: Job) -> Array:
    import cupy

    library = Library(cupy, cupy.asarray, lambda x: x.astype("f8", order="C"), cupy.asnumpy, 256 << 20)
    return in_blocks(job, library)


def torch_blocks(job: Job) -> Array:
    import torch

    library = Library(
        torch,
        lambda x: torch.from_numpy(x).cuda(),
        lambda x: x.to(torch.float64, memory_format=torch.contiguous_format),
        lambda x: x.cpu().numpy(),
        256 << 20,
    )
    return in_blocks(job, library)


def numpy_cov(job: Job) -> Array:
    values = job.cube.pixels()
    valid = chosen(job, values, slice(None))
    if valid is not None:
        return np.cov(values[valid], rowvar=False)
    return np.cov(np.moveaxis(values, 2, 0).reshape(job.cube.shape[2], -1))


def spectral_python(job: Job) -> Array:
    import spectral

    values = spectral.envi.open(str(job.cube.header), str(job.cube.data)).open_memmap(interleave="bip")
    if job.task == "classify":
        labels = training_of(*values.shape[:2])
        stats = spectral.calc_stats(values[labels > 0][None].astype("f8"))
        scores = spectral.principal_components(stats).reduce(num=CLASS_COMPONENTS).transform(values)
        classifier = spectral.GaussianClassifier(spectral.create_training_classes(scores, labels))
        return np.asarray(classifier.classify_image(scores))
    valid = chosen(job, values, slice(None))
    if values.dtype.kind == "f":  # it would take the mean in float32
        values = values.astype("f8", order="C")
    stats = spectral.calc_stats(values, mask=valid, allow_nan=True)
    if job.task == "covariance":
        return np.asarray(stats.cov)
    if job.task == "rx":
        return np.asarray(spectral.rx(values, background=stats))
    return np.asarray(spectral.principal_components(stats).reduce(num=COMPONENTS).transform(values))


def scikit_learn(job: Job) -> Array:
    from sklearn.decomposition import PCA
    from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
    from sklearn.pipeline import make_pipeline

    labels = training_of(*job.cube.shape[:2])
    model = make_pipeline(
        PCA(CLASS_COMPONENTS, svd_solver="covariance_eigh"),
        QuadraticDiscriminantAnalysis(priors=np.full(CLASSES, 1 / CLASSES)),
    ).fit(job.cube.pixels()[labels > 0].astype("f8"), labels[labels > 0])
    return np.concatenate([model.predict(pixels) for pixels, _ in blocks(job, NUMPY)])


def gdal_covariance(job: Job) -> Array:
    from osgeo import gdal

    gdal.UseExceptions()
    gdal.SetConfigOption("GDAL_NUM_THREADS", "ALL_CPUS")
    dataset = gdal.Open(str(job.cube.data))
    return np.array(dataset.ComputeInterBandCovarianceMatrix(write_into_metadata=False))


@dataclass(frozen=True)
class Peer:
    title: str
    module: str
    run: Callable[[Job], Array]
    tasks: tuple[str, ...] = TASKS
    masks: bool = True
    gpu: bool = False


PEERS = {
    "numpy": Peer("numpy.cov", "numpy", numpy_cov, ("covariance",)),
    "blocks": Peer("numpy in blocks", "numpy", numpy_blocks),
    "spectral": Peer("Spectral Python", "spectral", spectral_python, ("covariance", "pca", "rx", "classify")),
    "sklearn": Peer("scikit-learn", "sklearn", scikit_learn, ("classify",), masks=False),
    "gdal": Peer("GDAL", "osgeo", gdal_covariance, ("covariance",), masks=False),
    "cupy": Peer("CuPy in blocks", "cupy", cupy_blocks, gpu=True),
    "torch": Peer("torch in blocks", "torch", torch_blocks, gpu=True),
}


def installed(peer: Peer) -> bool:
    if not find_spec(peer.module):
        return False
    if peer.module != "osgeo":
        return True
    from osgeo import gdal

    return hasattr(gdal.Dataset, "ComputeInterBandCovarianceMatrix")


def main(words: list[str]) -> None:
    if not words:
        print(*(name for name, peer in PEERS.items() if installed(peer)))
        return
    name, task, header, output, *mask = words
    job = Job(task, open_cube(Path(header)), open_cube(Path(mask[0])) if mask else None)
    result = PEERS[name].run(job)
    if task in RASTER_TASKS:
        save(result.astype("f4", copy=False).reshape(*job.cube.shape[:2], -1), Path(output))
    else:
        result.tofile(output)


if __name__ == "__main__":
    main(sys.argv[1:])
