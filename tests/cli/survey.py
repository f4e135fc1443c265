"""A scene with plumes, and the survey as the manual states it, with every sum made afresh."""

from itertools import product

import numpy as np
from gas import LEVELS

NM = np.linspace(2000, 2440, 23)
K = -1.2 * np.exp(-(((NM - 2330) / 90) ** 2)) * (1 + np.cos(np.arange(23) * 2.5)) / 2
KG = 1e-9 * 101325 / (8.314462 * 288.15)  # of 1 ppm m over 1 m2, for each g/mol


def scene(rng, lines=150, samples=40, transmit=lambda ppmm: np.exp(ppmm[..., None] * K / 1e5)):
    """Returns radiance and its ppm m: two plumes, a pond, and a mineral with one broad band."""
    y, x = np.mgrid[:lines, :samples]
    ppmm = sum(
        peak * np.exp(-(((y - down * lines) / 4) ** 2) - ((x - right * samples) / 3) ** 2)
        for peak, down, right in ((6000, 0.25, 0.3), (2500, 0.7, 0.7))
    )
    grounds = (1 + np.cumsum(rng.normal(0, 0.03, (3, 23)), axis=1)) * np.geomspace(1, 0.2, 23)
    clean = rng.uniform(0.3, 1, (lines, samples, 3)) @ grounds * transmit(ppmm)
    clean[-6:, :5] *= 0.03
    clean[lines // 2 : lines // 2 + 3, 4:7] *= 1 - 0.03 * np.exp(-(((NM - 2330) / 90) ** 2))
    return (clean + rng.normal(0, 0.0005, clean.shape)).astype("f4"), ppmm


def spread(values):
    return 1.4826 * np.median(abs(values - np.median(values)))


def grow(mask, reach):
    padded = np.pad(mask, reach)
    return np.lib.stride_tricks.sliding_window_view(padded, (2 * reach + 1,) * 2).any(axis=(2, 3))


def parts(mask, reach):
    left = mask.copy()
    while left.any():
        part = np.zeros_like(left)
        part.flat[left.argmax()] = True
        while ((larger := grow(part, reach) & left) != part).any():
            part = larger
        left &= ~part
        yield part


def filters(cube, valid, background, transmittance):
    """For the plain and the blind filter: the score, the gain and the enhancement."""
    samples = cube.shape[1]
    k = np.log(transmittance[2]) / 1000
    columns = [cube[background[:, j], j] for j in range(samples)]
    products = [np.cov(x.T) * (len(x) - 1) for x in columns]
    smooth = 0.03**2 * np.exp(-((NM[:, None] - NM) ** 2) / (2 * 50**2))
    maps = np.full((2, 3, *valid.shape), np.nan)
    for j, own in enumerate(columns):
        near = range(first := np.clip(j - 8, 0, samples - 17), first + 17)
        pooled = sum(products[i] for i in near) / sum(len(columns[i]) - 1 for i in near)
        covariance, mean, x = 0.2 * np.cov(own.T) + 0.8 * pooled, own.mean(axis=0), cube[valid[:, j], j]
        covariance += 1e-6 * np.diag(np.diag(covariance))
        for blind in (0, 1):
            w = np.linalg.solve(covariance + blind * smooth * np.outer(mean, mean), k * mean)
            w /= np.sqrt(w @ covariance @ w)
            readings = (x[:, None] / transmittance - mean) @ w
            slopes = np.diff(readings) / np.diff(LEVELS)
            at = np.arange(len(x)), (readings[:, 1:-1] > 0).sum(axis=1)
            maps[blind][:, valid[:, j], j] = (
                readings[:, 0],
                x @ (k * w),
                LEVELS[at[1]] - readings[at] / slopes[at],
            )
    return maps


def noise(score, gain, background):
    tenths = np.array_split(np.argsort(gain[background]), 10)
    gains, scores = gain[background], score[background]
    return np.interp(gain, [np.median(gains[i]) for i in tenths], [spread(scores[i]) for i in tenths])


def significance(score, gain, background):
    z, bell = np.nan_to_num(score / noise(score, gain, background)), np.exp(-(np.arange(-6, 7) ** 2) / 4.5)
    for axis in (0, 1):
        z = np.apply_along_axis(np.convolve, axis, z, bell, "same")
    return (z - np.median(z[background])) / spread(z[background])


def scatter(values, outline, background):
    sums = []
    for down, right in product(range(20), repeat=2):
        moved = np.roll(outline, (down * len(outline) // 20, right * outline.shape[1] // 20), (0, 1))
        if (share := background[moved].mean()) >= 0.5:
            sums.append(values[moved & background].sum() ** 2 / share)
    return np.sqrt(np.mean(sums))


def run(cube, valid=None, eligible=None, transmittance=None, size=60, molar_mass=16.04, wind=3):
    """Returns the three maps, and a row for each plume."""
    valid = np.ones(cube.shape[:2], bool) if valid is None else valid
    eligible = background = valid if eligible is None else valid & eligible
    transmittance = np.exp(np.outer(LEVELS, K) / 1e5) if transmittance is None else transmittance
    for _ in range(3):
        maps = filters(cube.astype(float), valid, background, transmittance)
        plain, blind = (significance(score, gain, background) for score, gain, _ in maps)
        found = np.zeros_like(valid)
        for part in parts(valid & (plain > 3), 1):
            means = maps[:, 0, part].sum(axis=1) / maps[:, 1, part].sum(axis=1)
            found |= part & (plain[part].max() > 5 and blind[part].max() > 4 and means[1] > means[0] / 2)
        background = eligible & ~grow(found, 4)
    score, gain, _ = maps[0]
    dark = gain < np.median(gain[background]) / 10
    enhancement, weighed = np.where(dark, 0, maps[:, 2])
    labels, rows, kg = np.where(valid, 0, np.nan), [], KG * molar_mass * size**2
    for number, part in enumerate(sorted(parts(found, 3), key=lambda part: -weighed[part].sum()), 1):
        labels[part], places, mass = number, np.argwhere(part), kg * weighed[part].sum()
        error = np.hypot(kg * scatter(weighed, part, background & ~dark), mass / 10)
        fetch = size * np.linalg.norm(places[:, None] - places, axis=2).max()
        peak = places[enhancement[part].argmax()]
        rows.append(
            [number, *peak + 1, part.sum(), enhancement[part].max(), mass, error, 3600 * wind * mass / fetch]
        )
    return np.dstack([enhancement, noise(score, gain, background) / abs(gain), labels]), np.array(rows)
