"""An output replaces an earlier result whole, and never another program's raster."""

import os
from pathlib import Path

import numpy as np
import pytest
from cubes import read_raster, scene, translate, write
from oracle import check_matrix, check_scores, scores, statistics
from program import execute, needs_gdal, refused, run


@pytest.fixture(autouse=True)
def cube(scratch, rng):
    write("b", scene(rng, (9, 8, 4)))
    return write("a", scene(rng, (20, 30, 4)))


def test_a_slip_of_the_shell():
    """`hsicov -o *.img` gives the first cube to -o."""
    refused("-o a.img b.img", 2, "a.img", "--overwrite")


@needs_gdal
@pytest.mark.parametrize("name", ["b.img", "b.tif"])
def test_another_programs_raster(cube, name):
    translate("b.img", "b.tif")
    refused(f"pca a.hdr -o {name}", 2, name, "did not write", "--overwrite")
    os.symlink(name, "link" + name[1:])
    refused(f"pca a.hdr -o link{name[1:]}", 2, "did not write")
    run(f"pca a.hdr -o {name} --overwrite")
    check_scores(read_raster(name), scores(cube, statistics(cube), "pca"))


def test_a_cube_in_numpys_format(cube):
    np.save("c.npy", cube)
    refused("a.hdr -o c.npy", 2, "c.npy", "--overwrite")
    run("a.hdr -o c.npy --overwrite")
    check_matrix(np.load("c.npy"), statistics(cube))


@needs_gdal
def test_another_programs_picture(rng):
    write("grey", rng.integers(256, size=(9, 8)).astype("u1"))
    translate("grey.img", "p.png")
    refused("a.hdr -o p.png", 2, "p.png", "--overwrite")
    refused("pca a.hdr --preview p.png", 2, "p.png", "--overwrite")


@pytest.mark.parametrize("command", ["", "pca"])
def test_its_own_results_are_replaced(command):
    kinds = ["bin", "csv", "json", "hcs", "png", "html", "tif" if command else "npy"]
    outputs = " ".join(f"-o r.{kind}" for kind in kinds)
    run(f"{command} b.hdr {outputs}")
    before = [Path(f"r.{kind}").read_bytes() for kind in kinds]
    run(f"{command} a.hdr {outputs}")
    for kind, earlier in zip(kinds, before, strict=True):
        assert Path(f"r.{kind}").read_bytes() != earlier


@needs_gdal
@pytest.mark.parametrize("name", ["r.img", "r.tif"])
def test_what_gdal_kept_of_the_earlier_raster_goes(name):
    run(f"pca b.hdr -o {name}")
    execute(["gdaladdo", "-ro", name, "2"])
    execute(["gdalinfo", "-stats", name])
    sidecars = [Path(f"{name}.ovr"), Path(f"{name}.aux.xml")]
    refused(f"pca a.hdr --lines 1-1 --samples 1-1 -o {name}", 1)
    assert all(path.exists() for path in sidecars)
    run(f"pca a.hdr -o {name}")
    assert not any(path.exists() for path in sidecars)
