"""Random commands, types, containers and options, compared with numpy.

Each seed draws one Trial. HSICOV_DRAWS=5000 runs more seeds, and `-k 'test_draw[17]'` then picks one.
To cover a new option, write a function under @option that adds its flag and says what it does to the expected
result. To cover a new command, add a function to COMMANDS.
"""

import json
import os
import re
from dataclasses import dataclass

import numpy as np
import oracle
import pytest
import robust
from cubes import TYPES, noise, read_raster, scene, write_anyhow
from program import FLAGS, run

DRAWS = int(os.environ.get("HSICOV_DRAWS", "100"))
FILL = 7  # every type can hold it
TRANSFORMS = {"pca", "mnf", "detect", "local"}


@dataclass
class Cube:
    name: str
    stored: np.ndarray
    chosen: np.ndarray  # by the masks
    labels: np.ndarray
    path: str = ""


class Trial:
    """A command, two cubes of one sensor, and the options drawn so far with their meaning."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.command = self.pick(COMMANDS)
        self.shape = self.pick([(12, 700, 6), (90, 25, 9), (40, 41, 17), (14, 24, 70)])
        self.flags = []  # for reading pixels
        self.result_flags = []  # those that can also be given to saved sums
        self.header, self.fill = {}, None
        self.lines, self.samples, self.bands = slice(0, None), slice(0, None), np.arange(self.shape[2])
        self.grouped, self.noise, self.ddof, self.scaling, self.shrinkage = False, None, 1, None, 0
        self.matrix, self.tolerance, self.tight = "covariance", None, False
        self.trim = 0
        self.cubes = self.draw_cubes()
        for draw, chance, commands in OPTIONS:
            if self.command in commands and self.chance(chance):
                draw(self)
        for cube in self.cubes:
            cube.path = write_anyhow(self.rng, cube.name, cube.stored, **self.header)

    def chance(self, probability):
        return self.rng.random() < probability

    def pick(self, choices):
        return list(choices)[self.rng.integers(len(choices))]

    def draw_cubes(self):
        rng, (lines, samples, bands) = self.rng, self.shape
        dtypes = [self.pick([*TYPES, "i2", "u2", "f4"])] * 2
        if self.command not in TRANSFORMS and self.chance(0.3):
            dtypes[1] = self.pick(TYPES)
        # Shards whose dead bands differ do not merge.
        late = rng.random(bands) < (0 if self.command == "merge" else 0.5 / bands)
        dead = np.arange(bands) == rng.integers(2 * bands)
        make = noise if "u1" in dtypes else self.pick([noise, scene])
        cubes = []
        for name, dtype, size in zip("ab", dtypes, [(lines, samples), (lines + 5, samples)], strict=True):
            stored = make(rng, (*size, bands), dtype)
            if dtype[0] == "f":
                stored[rng.random(stored.shape) < 0.02 / bands] = self.pick([np.nan, np.inf, -np.inf])
            stored[rng.random(stored.shape) < 0.1 / bands] = stored[rng.integers(lines)] = FILL
            stored[..., dead] = stored[: lines // 3, :, late] = FILL
            cubes.append(Cube(name, stored, np.ones(size, bool), np.ones(size, int)))
        return cubes

    def add_layer(self, flag, layers, stem="", suffix=""):
        """Writes a raster for each cube, all in one container, since {name} leaves the extension alone."""
        seed = self.rng.integers(2**32)
        for cube, layer in zip(self.cubes, layers, strict=True):
            path = write_anyhow(np.random.default_rng(seed), f"{cube.name}-{stem or flag}", layer)
        self.flags.append(f"--{flag} {{name}}{path[1:]}{suffix}")

    def run(self, *words):
        command = " ".join(filter(None, words))
        if self.tight:
            said = run(f"{command} --memory 1K", 2).stderr
            command += f" --memory {max(map(int, re.findall(r'the minimum is ([0-9]+)M', said)))}M"
        print("hsicov", command)  # pytest shows this if the draw fails
        return run(command).stdout

    def pixels(self, *cubes):
        """The window's values (NaN for fill), choice and labels. An unchosen line follows each cube."""
        parts = []
        for cube in cubes:
            invalid = (cube.stored == self.fill) | np.isinf(cube.stored)
            values = np.where(invalid, np.nan, cube.stored.astype(np.longdouble))
            layers = values[..., self.bands], cube.chosen, cube.labels
            windows = [layer[self.lines, self.samples] for layer in layers]
            parts.append([np.concatenate([window, np.zeros_like(window[:1])]) for window in windows])
        return [np.concatenate(layer) for layer in zip(*parts, strict=True)]

    def expect(self, cubes, direction=None):
        """The Statistics of each label. Without groups, all pixels have the label 1."""
        values, chosen, labels = self.pixels(*cubes)
        exact = all(cube.stored.itemsize <= 2 for cube in cubes)
        groups = {}
        for label in sorted({int(label) for cube in cubes for label in np.unique(cube.labels)} - {0}):
            inside = labels == label
            if self.trim and not direction:
                counted, live = oracle.validity(values, None, chosen)
                inside = robust.kept(
                    values[..., live], counted & inside, self.trim, self.shrinkage, self.ddof
                )
            group = oracle.statistics(values, None, chosen, inside, direction, self.ddof, exact)
            if self.scaling:
                gains, offsets = self.scaling
                group = oracle.scaled(group, gains, 0 if direction else offsets)
            groups[label] = oracle.shrunk(group, self.shrinkage) if self.shrinkage else group
        return groups

    def check(self, printed, cubes):
        found, expected = json.loads(printed), self.expect(cubes, self.noise)
        assert found["bands"] == list(self.bands + 1)
        groups = {group["id"]: group for group in found["groups"]} if self.grouped else {1: found}
        assert list(groups) == list(expected)
        for label, group in groups.items():
            oracle.check(group, expected[label], self.tolerance, self.matrix)


# Commands


def main(trial):
    cube = trial.cubes[0]
    trial.check(trial.run(cube.path, *trial.flags, *trial.result_flags, "-o -"), [cube])


def pool(trial):
    paths = [cube.path for cube in trial.cubes]
    trial.check(trial.run(*paths, "--pool", *trial.flags, *trial.result_flags, "-o -"), trial.cubes)


def batch(trial):
    printed = trial.run(*(cube.path for cube in trial.cubes), *trial.flags, *trial.result_flags, "-o -")
    for line, cube in zip(printed.splitlines(), trial.cubes, strict=True):
        trial.check(line, [cube])


def merge(trial):
    cubes, count = trial.cubes[: trial.pick([1, 2])], trial.pick([2, 3])
    shards = trial.rng.permutation(count) + 1
    for shard in shards:
        paths = [cube.path for cube in cubes]
        trial.run(*paths, "--pool", *trial.flags, f"--shard {shard}/{count} -o {shard}.hcs")
    trial.tight = False  # a few bands merge in less than the least budget
    trial.check(trial.run("merge", *(f"{shard}.hcs" for shard in shards), *trial.result_flags, "-o -"), cubes)


def saved_or_own(trial, fitted, flag, direction=None):
    """The statistics of the `fitted` cubes, or sometimes those of the second, by way of saved sums."""
    other = trial.cubes[1]
    if trial.trim or trial.chance(0.6):
        return trial.expect(fitted, direction), f"--noise {direction}" if direction else ""
    trial.run(other.path, *trial.flags, f"--noise {direction or 'none'} -o {flag}.hcs")
    return trial.expect([other], direction), f"--{flag} {flag}.hcs"


def draw_components(trial, background, settings, flags):
    """For pca and mnf."""
    if trial.command == "pca" and trial.chance(0.3):
        settings["standardised"] = True
        flags.append("--matrix correlation")
    if trial.chance(0.4):
        settings["components"] = trial.pick([1, 2])
        flags.append(f"-k {settings['components']}")
    elif trial.command == "pca" and trial.chance(0.6):
        settings["variance"] = trial.pick([0.51, 0.93])
        flags.append(f"--variance {settings['variance']}")
    elif trial.command == "mnf" and trial.chance(0.6):
        used = np.ix_(*[np.nan_to_num(np.diag(background.covariance)) > 0] * 2)
        best = oracle.decomposition(background.covariance[used], settings["noise"].covariance[used])[0][0]
        if best > 1:
            settings["snr"] = 0.7 * (best - 1)
            flags.append(f"--snr {settings['snr']:.17g}")
    if trial.chance(0.3):
        settings["denoise"] = True
        flags.append("--denoise")


def check_denoised(trial, cube, found, expected):
    np.testing.assert_array_equal(np.isnan(found[..., trial.bands]), np.isnan(expected))
    size = np.nan_to_num(np.abs(expected)).max(axis=(0, 1))
    assert not (np.abs(found[..., trial.bands] - expected) > 1e-6 * size).any()
    if not trial.scaling:
        stored = cube.stored[trial.lines, trial.samples]
        hidden = (stored == trial.fill) | np.isinf(stored) | np.isnan(expected).all(axis=2, keepdims=True)
        passed = np.where(hidden, np.nan, stored.astype("f8")).astype("f4")
        np.testing.assert_array_equal(*(np.delete(part, trial.bands, 2) for part in (found, passed)))


def transform(trial):
    cube, method, settings = trial.cubes[0], trial.command, {}
    values, chosen, labels = (layer[:-1] for layer in trial.pixels(cube))
    if trial.scaling:
        values = values * trial.scaling[0] + trial.scaling[1]
    cubes, pooled = trial.pick(
        [([cube], False)] * 2 + [(trial.cubes[::-1], False), (trial.cubes[::-1], True)]
    )
    fitted = cubes if pooled else [cube]
    backgrounds, *flags = saved_or_own(trial, fitted, "stats")
    if method == "mnf":
        noises, flag = saved_or_own(trial, fitted, "noise-stats", trial.pick(oracle.STEPS))
        settings["noise"] = noises[1]
        flags.append(flag)
    if method == "detect":
        method = trial.pick(["rx", "mf", "ace"])
        flags.append(f"--method {method}")
        if trial.chance(0.3):
            settings["reduced"] = 2
            flags.append("-k 2")
    elif pooled or len(cubes) == 1:  # the choice might not suit the other cube's own model
        draw_components(trial, backgrounds[1], settings, flags)
    if method in ("mf", "ace"):
        pixel = trial.pick(values[oracle.validity(values)[0]])
        settings["target"] = np.nan_to_num(pixel).astype(float)
        np.savetxt("target.txt", settings["target"])
        flags.append("--target target.txt")
    # With saved sums, the first cube alone names the minimum.
    trial.tight &= not (pooled and flags[0].startswith("--stats "))
    flags += [*(each.path for each in cubes), "--pool" * pooled, "-o {name}-scores.img"]
    trial.run(trial.command, *trial.flags, *trial.result_flags, *flags)
    found, expected = read_raster("a-scores.img"), None
    for label, background in backgrounds.items():
        inside = chosen & (labels == label)
        if background.count == 2:  # a pool's, whose components may be in any order
            found[inside] = np.nan
        if background.count <= 2:
            continue
        scores = oracle.scores(values[inside][None], background, method, **settings)[0]
        if expected is None:
            expected = np.full((*chosen.shape, scores.shape[1]), np.nan)
        expected[inside] = scores
    if settings.get("denoise"):
        check_denoised(trial, cube, found, expected)
    else:
        oracle.check_scores(found, expected)


def local(trial):
    if any("gpu" in flag for flag in FLAGS):
        pytest.skip("local RX runs on the CPU only")
    cube, (background,) = trial.cubes[0], trial.expect(trial.cubes[:1]).values()
    values, chosen, _ = (layer[:-1] for layer in trial.pixels(cube))
    if trial.scaling:
        values = values * trial.scaling[0] + trial.scaling[1]
    valid, used = oracle.validity(values, None, chosen)[0], np.nan_to_num(np.diag(background.covariance)) > 0
    values = np.where(valid[..., None], values[..., used], np.nan)
    # A window that barely outnumbers the bands is too near to singular to be compared.
    mean_only = (used.sum() > 9 and not trial.shrinkage) or trial.chance(0.3)
    windows = trial.pick([1, 3]), 7
    flags = f"--window {windows[0]},{windows[1]}", "--local mean" * bool(mean_only), "-o scores.img"
    trial.run("detect", cube.path, *trial.flags, *trial.result_flags, *flags)
    covariance = background.covariance[np.ix_(used, used)] if mean_only else None
    expected = robust.local_rx(values, windows, None, covariance, trial.shrinkage, trial.ddof)
    np.testing.assert_allclose(read_raster("scores.img"), expected, rtol=1e-4)


COMMANDS = {"main": main, "pool": pool, "batch": batch, "merge": merge} | dict.fromkeys(
    sorted(TRANSFORMS), transform
)
COMMANDS["local"] = local
MATRICES = COMMANDS.keys() - TRANSFORMS

# Options, drawn in this order

OPTIONS = []


def option(chance, commands=COMMANDS):
    return lambda draw: OPTIONS.append((draw, chance, commands))


@option(1)
def nodata(trial):
    as_fill = [(FILL, "", FILL), (FILL, "", FILL), (FILL, "", FILL), (9, f"--nodata {FILL}", FILL)]
    as_data = [(FILL, "--nodata none", None), (None, "--nodata none", None)]
    declared, flag, trial.fill = trial.pick(as_fill + as_data)
    trial.header["fill"] = declared
    trial.flags.append(flag)


@option(0.5)
def window(trial):
    for axis, size in zip(["lines", "samples"], trial.shape, strict=False):
        first, last = trial.rng.integers(size // 4), size - trial.rng.integers(size // 4)
        setattr(trial, axis, slice(first, last))
        trial.flags.append(f"--{axis} {first + 1}-{last}")


@option(0.4)
def bands(trial):
    count = trial.rng.integers(5, len(trial.bands))
    trial.bands = np.sort(trial.rng.choice(trial.bands, count, replace=False))
    trial.flags.append("--bands " + ",".join(map(str, trial.bands + 1)))


@option(0.15)
def wavelengths(trial):
    centres = 400 + 10 * np.arange(trial.shape[2])
    trial.header |= {"wavelength": centres, "wavelength_units": "Nanometers"}
    trial.bands = trial.bands[1:-1]
    trial.flags.append(f"--wavelengths {centres[trial.bands[0]] - 1}-{centres[trial.bands[-1]]}")


@option(0.25)
def mask(trial):
    layers = [(trial.rng.random(cube.chosen.shape) < 0.9).astype("u1") for cube in trial.cubes]
    trial.add_layer("mask", layers)
    for cube, layer in zip(trial.cubes, layers, strict=True):
        cube.chosen &= layer > 0


@option(0.25)
def exclude(trial):
    layers = [(trial.rng.random((*cube.chosen.shape, 2)) < 0.05).astype("f4") for cube in trial.cubes]
    trial.add_layer("exclude", layers)
    for cube, layer in zip(trial.cubes, layers, strict=True):
        cube.chosen &= ~layer.any(axis=2)


@option(0.2)
def exclude_some_bands(trial):
    layers = [(trial.rng.random((*cube.chosen.shape, 4)) < 0.03).astype("i2") for cube in trial.cubes]
    trial.add_layer("exclude", layers, "flags", "#1,3-4")
    for cube, layer in zip(trial.cubes, layers, strict=True):
        cube.chosen &= ~layer[..., [0, 2, 3]].any(axis=2)


@option(0.3, MATRICES | {"detect"})
def columns(trial):
    width = trial.rng.integers(2, 6) * trial.shape[1] // 24
    for cube in trial.cubes:
        inside = cube.stored[:, trial.samples]
        cube.labels[:] = 0
        cube.labels[:, trial.samples] = oracle.column_labels(inside, width, trial.samples.start + 1)
    trial.grouped = True
    trial.flags.append(f"--columns {width}")


@option(0.4, MATRICES | {"detect"})
def classes(trial):
    if trial.grouped:
        return
    for cube in trial.cubes:
        # Patches, so that neighbours share a label; and a label for one pixel.
        lines, samples = np.indices(cube.labels.shape) // 3
        cube.labels = trial.rng.choice([0, 1, 2, trial.pick([5, 300])], cube.labels.shape)[lines, samples]
        cube.labels.flat[trial.rng.integers(cube.labels.size)] = 9
    trial.add_layer("classes", [cube.labels.astype("i2") for cube in trial.cubes])
    trial.grouped = True


@option(0.4, MATRICES)
def differences(trial):
    trial.noise = trial.pick(oracle.STEPS)
    trial.flags.append(f"--noise {trial.noise}")


@option(0.25)
def ddof(trial):
    trial.ddof = 0
    trial.result_flags.append("--ddof 0")


@option(0.25)
def scaled(trial):
    gains, offsets = trial.rng.integers(4, 17, (2, trial.shape[2])) / [[8], [-0.25]]
    trial.header |= {"data_gain_values": gains, "data_offset_values": offsets}
    factor = trial.pick([1, 10000])
    if factor != 1:
        trial.header["reflectance_scale_factor"] = factor
    trial.scaling = gains[trial.bands] / factor, offsets[trial.bands] / factor
    trial.result_flags.append("--scaled")


@option(0.3, MATRICES)
def matrix(trial):
    trial.matrix = trial.pick(["correlation", "inverse"])
    trial.result_flags.append(f"--matrix {trial.matrix}")


@option(1)
def shrinkage(trial):
    # With this many bands the covariance may be singular, and only a group is then excused.
    inverts = trial.command in TRANSFORMS or trial.matrix == "inverse"
    if trial.chance(0.2) or (inverts and len(trial.bands) > 20):
        trial.shrinkage = trial.pick([0.01, 0.5])
        trial.result_flags.append(f"--shrinkage {trial.shrinkage}")


@option(0.15, MATRICES)
def single_precision(trial):
    overflows = any(cube.stored.dtype in ("i8", "u8") for cube in trial.cubes)
    if trial.matrix != "inverse" and not overflows:
        trial.tolerance = 1e-5
        trial.flags.append("--precision single")


@option(0.25, COMMANDS.keys() - {"merge", "local"})
def trim(trial):
    # Single precision, or a group as small as its matrix, would leave the order of the distances to rounding.
    if not (trial.noise or trial.tolerance or trial.grouped or len(trial.bands) > 20):
        trial.trim = trial.pick([0.05, 0.3])
        trial.result_flags.append(f"--trim {trial.trim}")


@option(0.7)
def threads(trial):
    trial.flags.append(f"--threads {trial.rng.integers(1, 20)}")


@option(0.4)
def least_memory(trial):
    trial.tight = True


@pytest.mark.parametrize("seed", range(DRAWS))
def test_draw(seed):
    trial = Trial(seed)
    COMMANDS[trial.command](trial)
