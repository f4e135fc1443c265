"""Features in random company: each seed draws a cube, a choice of pixels, groups, noise and a plan."""

import numpy as np
import pytest
from cubes import AXES, TYPES, noise, write
from oracle import STEPS, check, check_groups, column_labels, statistics
from program import least_memory, result, run

FILL = 7


def draw_range(rng, size):
    first, last = rng.integers(0, size // 4 + 1), size - rng.integers(0, size // 4 + 1)
    return slice(first, last), f"{first + 1}-{last}"


@pytest.mark.parametrize("seed", range(40))
def test_mixture(seed):
    rng = np.random.default_rng(seed)
    shape = [(12, 700, 5), (90, 25, 9), (14, 24, 70)][rng.integers(3)]
    cube = noise(rng, shape, str(rng.choice(list(TYPES))))
    cube[rng.random(shape) < 0.1 / shape[2]] = cube[rng.integers(shape[0])] = FILL
    cube[..., rng.integers(shape[2])] = FILL
    packed = {"file_compression": 1} if rng.random() < 0.3 else {}
    write("a", cube, rng.choice(list(AXES)), rng.integers(2), fill=FILL, **packed)
    (lines, samples, bands), spelt = zip(*(draw_range(rng, size) for size in shape), strict=True)
    command = "a.hdr --lines {} --samples {} --bands {}".format(*spelt) + f" --threads {rng.integers(1, 20)}"
    cube, settings, labels = cube[lines, samples, bands], {"fill": FILL}, None
    if rng.random() < 0.5:
        settings["noise"] = rng.choice(list(STEPS))
        command += f" --noise {settings['noise']}"
    if rng.random() < 0.5:
        settings["chosen"] = write("m", (rng.random(shape[:2]) < 0.1).astype("u1"))[lines, samples, 0] == 0
        command += " --exclude m.hdr"
    grouping = rng.integers(3)
    if grouping == 1:
        labels = write("labels", rng.integers(0, 4, shape[:2], "u1"))[lines, samples, 0]
        command += " --classes labels.hdr"
    elif grouping == 2:
        labels = column_labels(cube, shape[1] // 11, samples.start + 1)
        command += f" --columns {shape[1] // 11}"
    if rng.random() < 0.5:
        command += " " + least_memory(command)
    if rng.random() < 0.3:
        run(f"{command} --shard 1/2 -o 1.hcs")
        run(f"{command} --shard 2/2 -o 2.hcs")
        command = "merge 2.hcs 1.hcs"
    if labels is None:
        check(result(command), statistics(cube, **settings))
    else:
        check_groups(result(command), cube, labels, **settings)
