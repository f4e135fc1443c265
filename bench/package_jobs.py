"""The jobs of package.py: hsicov's call for each, and the peers' ways to the same result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import hsicov
import numpy as np
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.pipeline import make_pipeline

BLOCK = 4096  # pixels
Call = Callable[[], Any]
Calls = tuple[Call, dict[str, Call]]


@dataclass(frozen=True)
class Scene:
    cube: Any
    axis: int
    random: np.random.Generator

    @property
    def image(self) -> Any:
        return np.moveaxis(self.cube, self.axis, -1)

    @property
    def table(self) -> Any:
        """A view with a row for each pixel."""
        return (
            self.cube.reshape(len(self.cube), -1).T if self.axis == 0 else self.cube.reshape(-1, self.bands)
        )

    @property
    def bands(self) -> int:
        return int(self.cube.shape[self.axis])

    @property
    def kept(self) -> int:
        return min(6, self.bands - 1)

    def bands_last(self, raster: Any) -> Any:
        return np.moveaxis(raster, self.axis, -1)


class Plain:
    name = "numpy"

    @staticmethod
    def cov(table: Any) -> Any:
        return np.cov(table, rowvar=False)

    @staticmethod
    def apply(function: Callable[[Any], Any], table: Any, mean: Any) -> Any:
        return function(table - mean)


class Blocks:
    name = "numpy in blocks"

    @staticmethod
    def cov(table: Any) -> Any:
        origin, total, products = table[0].astype(float), 0, 0
        for start in range(0, len(table), BLOCK):
            block = table[start : start + BLOCK] - origin
            total, products = total + block.sum(0), products + block.T @ block
        return (products - np.outer(total, total) / len(table)) / (len(table) - 1)

    @staticmethod
    def apply(function: Callable[[Any], Any], table: Any, mean: Any) -> Any:
        starts = range(0, len(table), BLOCK)
        return np.concatenate([function(table[at : at + BLOCK] - mean).astype("f4") for at in starts])


def both_ways(work: Callable[[Any], Any]) -> dict[str, Call]:
    return {way.name: partial(work, way) for way in (Plain, Blocks)}


def cov(scene: Scene) -> Calls:
    table = scene.table
    return lambda: hsicov.cov(scene.cube, scene.axis), both_ways(lambda way: way.cov(table))


def cov_where(scene: Scene) -> Calls:
    where, table = scene.random.random(scene.image.shape[:2]) < 0.6, scene.table
    peers = both_ways(lambda way: way.cov(table[where.ravel()]))
    return lambda: hsicov.cov(scene.cube, scene.axis, where=where), peers


def cov_by(labels: int, scene: Scene) -> Calls:
    by = scene.random.permutation(len(scene.table)) % labels

    def peer(way: Any) -> Any:
        table = scene.table[np.argsort(by, kind="stable")]
        return np.stack([way.cov(part) for part in np.split(table, np.cumsum(np.bincount(by))[:-1])])

    image = by.reshape(scene.image.shape[:2])
    return lambda: hsicov.cov(scene.cube, scene.axis, by=image), both_ways(peer)


def first_components(covariance: Any, count: int) -> tuple[Any, Any]:
    values, vectors = np.linalg.eigh(covariance)
    return values[::-1][:count], np.ascontiguousarray(vectors[:, ::-1][:, :count])


def pca(scene: Scene, single: bool = False) -> Calls:
    table = scene.table.astype("f4") if single else scene.table
    cube = scene.cube.astype("f4") if single else scene.cube

    def peer(way: Any) -> Any:
        vectors = first_components(way.cov(table), scene.kept)[1]
        return way.apply(lambda z: z @ vectors, table, table.mean(0, float))

    peers = both_ways(peer)
    if single or table.dtype != "f4":
        peers["scikit-learn"] = lambda: PCA(scene.kept, svd_solver="covariance_eigh").fit_transform(table)
    options: dict[str, Any] = {"precision": "single"} if single else {}
    return lambda: scene.bands_last(
        hsicov.PCA(scene.kept, axis=scene.axis, **options).fit_transform(cube)
    ), peers


def transform(scene: Scene) -> Calls:
    model, table = hsicov.PCA(scene.kept, axis=scene.axis).fit(scene.cube), scene.table
    vectors = np.ascontiguousarray(model.components_.T)
    peers = both_ways(lambda way: way.apply(lambda z: z @ vectors, table, model.mean_))
    if table.dtype != "f4":
        peers["scikit-learn"] = partial(
            PCA(scene.kept, svd_solver="covariance_eigh").fit(table).transform, table
        )
    return lambda: scene.bands_last(model.transform(scene.cube)), peers


def inverse_transform(scene: Scene) -> Calls:
    model = hsicov.PCA(scene.kept, axis=scene.axis).fit(scene.cube)
    scores = model.transform(scene.cube).astype("f8" if scene.cube.dtype == "f8" else "f4")
    table = scene.bands_last(scores).reshape(-1, scene.kept)
    peers = both_ways(lambda way: way.apply(lambda y: y @ model.components_ + model.mean_, table, 0))
    return lambda: scene.bands_last(model.inverse_transform(scores)), peers


def denoise(scene: Scene) -> Calls:
    def peer(way: Any) -> Any:
        differences = np.subtract(scene.image[:-1, :-1], scene.image[1:, 1:], dtype=float)
        root = np.linalg.cholesky(way.cov(differences.reshape(-1, scene.bands)) / 2)
        whitener, mean = np.linalg.inv(root), scene.table.mean(0, float)
        vectors = first_components(whitener @ way.cov(scene.table) @ whitener.T, scene.kept)[1]
        weights, spectra = whitener.T @ vectors, (root @ vectors).T
        return way.apply(lambda z: z @ weights @ spectra + mean, scene.table, mean)

    def own() -> Any:
        return scene.bands_last(hsicov.MNF(scene.kept, axis=scene.axis).fit(scene.cube).denoise(scene.cube))

    return own, both_ways(peer)


def energy(rows: Any) -> Any:
    return np.einsum("ij,ij->i", rows, rows)


def detect(name: str, reduced: bool, scene: Scene) -> Calls:
    table, target = scene.table, scene.table[7] * 1.05

    def peer(way: Any) -> Any:
        covariance, mean = way.cov(table), table.mean(0, float)
        if reduced:
            values, vectors = first_components(covariance, scene.kept)
            whitener = vectors / np.sqrt(values)
        elif name == "matched_filter":
            weights = np.linalg.solve(covariance, target - mean)
            return way.apply(lambda z: z @ (weights / (weights @ (target - mean))), table, mean)
        else:
            whitener = np.linalg.inv(np.linalg.cholesky(covariance)).T
        d = (target - mean) @ whitener
        scores = {
            "rx": lambda z: energy(z @ whitener),
            "matched_filter": lambda z: z @ (whitener @ d / (d @ d)),
            "ace": lambda z: ((y := z @ whitener) @ d) ** 2 / (d @ d) / energy(y),
        }
        return way.apply(scores[name], table, mean)

    arguments = (scene.cube,) if name == "rx" else (scene.cube, target)
    options = {"n_components": scene.kept} if reduced else {}
    return partial(getattr(hsicov, name), *arguments, axis=scene.axis, **options), both_ways(peer)


def sam(scene: Scene) -> Calls:
    table, target = scene.table, scene.table[7] + 1.0
    unit, zeros = target / np.linalg.norm(target), np.zeros(scene.bands)
    peers = both_ways(lambda way: way.apply(lambda x: np.arccos(x @ unit / np.sqrt(energy(x))), table, zeros))
    return lambda: hsicov.sam(scene.cube, target, axis=scene.axis), peers


def library(name: str, scene: Scene) -> Calls:
    table = scene.table
    targets = table[:30] * 1.05

    def peer(way: Any) -> Any:
        covariance, mean = way.cov(table), table.mean(0, float)
        if name == "cem":
            covariance, mean = covariance * (1 - 1 / len(table)) + np.outer(mean, mean), 0 * mean
        weights = np.linalg.solve(covariance, (targets - mean).T)
        weights /= ((targets - mean).T * weights).sum(0)
        return way.apply(lambda z: z @ weights, table, mean)

    return partial(getattr(hsicov, name), scene.cube, targets, axis=scene.axis), both_ways(peer)


def regression(scene: Scene) -> Calls:
    pixels, bands = scene.table.shape
    share = (pixels - 1) / (pixels - bands)
    peers = both_ways(lambda way: np.diag(share / np.diag(np.linalg.inv(way.cov(scene.table)))))
    return lambda: hsicov.cov(scene.cube, scene.axis, noise="regression"), peers


def classify(scene: Scene) -> Calls:
    classes, kept, table = 16, min(20, scene.bands), scene.table
    training = table[:: max(1, min(16, len(table) // (classes * 50)))]
    # Classes that follow the first band differ, as random ones would not.
    labels = np.argsort(np.argsort(training[:, 0])) * classes // len(training) + 1

    def own() -> Any:
        model = hsicov.GaussianClassifier(kept).fit(training, labels)
        return model.predict(scene.image)

    def peer() -> Any:
        model = make_pipeline(
            PCA(kept, svd_solver="covariance_eigh"),
            QuadraticDiscriminantAnalysis(priors=np.full(classes, 1 / classes), tol=0),
        ).fit(training.astype(float), labels)
        return Blocks.apply(model.predict, table, np.zeros(scene.bands))

    return own, {"scikit-learn": peer}


@dataclass(frozen=True)
class Job:
    calls: Callable[[Scene], Calls]
    suits: Callable[[int, int], bool] = lambda pixels, bands: pixels > 3 * bands


JOBS = {
    "cov": Job(cov, lambda pixels, bands: True),
    "where": Job(cov_where, lambda pixels, bands: True),
    "by16": Job(partial(cov_by, 16), lambda pixels, bands: True),
    "by400": Job(partial(cov_by, 400), lambda pixels, bands: pixels > 2000 and bands < 300),
    "pca": Job(pca),
    "pca-single": Job(partial(pca, single=True)),
    "transform": Job(transform),
    "inverse_transform": Job(inverse_transform),
    "denoise": Job(denoise),
    **{name: Job(partial(detect, name, False)) for name in ("rx", "matched_filter", "ace")},
    **{f"{name}-k": Job(partial(detect, name, True)) for name in ("rx", "matched_filter", "ace")},
    "sam": Job(sam),
    "classify": Job(classify, lambda pixels, bands: pixels >= 800),
    **{f"{name}-30": Job(partial(library, name)) for name in ("matched_filter", "cem")},
    "regression": Job(regression),
}
