"""--list with a row of options for each cube."""

import json
import os
from pathlib import Path

import numpy as np
import pytest
from cubes import read_raster, scene, translate, write
from program import needs_gdal, refused, run


@pytest.fixture(autouse=True)
def cubes(scratch, rng):
    """Each cube, and where its own mask is clear."""
    made = {}
    for name in "abc":
        clouds = write(f"{name}-clouds", (rng.random((20, 15)) < 0.3).astype("u1"))
        made[name] = write(name, scene(rng, (20, 15, 5))), clouds[..., 0] == 0
    return made


def table(*rows):
    Path("jobs.csv").write_text("\n".join(rows))
    return "--list jobs.csv"


def check(path, pixels, shrinkage=0.0):
    matrix = np.cov(pixels.reshape(-1, 5).T)
    wanted = (1 - shrinkage) * matrix + shrinkage * np.diag(np.diag(matrix))
    np.testing.assert_allclose(np.load(path), wanted, rtol=1e-10, atol=1e-8)


def written():
    return sorted(path.stem for path in Path().glob("*.npy"))


@pytest.mark.parametrize(
    "text",
    [
        "input,exclude,shrinkage,output\na.hdr,a-clouds.hdr,0.25,a.npy\nb.hdr,,,b.npy",
        "\ufeffInput;Exclude;Shrinkage;Output;;\r\na.hdr;a-clouds.hdr;0,25;a.npy;;\r\n;;;;;\r\nb.hdr;;;b.npy;;\r\n",
        "sep=;\rinput;exclude;shrinkage;output\ra.hdr;a-clouds.hdr;2,5E-01;a.npy\rb.hdr;;;b.npy\r",
        "output\tinput\tshrinkage\texclude\na.npy\ta.hdr\t0.25\ta-clouds.hdr\nb.npy\tb.hdr\t\t\n",
        '"","input","--exclude","shrinkage","-o"\n"1","a.hdr","a-clouds.hdr","0,25","a.npy"\n"2","b.hdr","",,"b.npy"\n',
        "input, # notes, exclude, shrinkage, output\n"
        ' a.hdr , "thin, ""high""\ncloud", a-clouds.hdr, .25, a.npy\nb.hdr,,,,b.npy',
    ],
)
def test_as_spreadsheets_save_it(cubes, text):
    Path("jobs.csv").write_bytes(text.encode())
    os.mkdir("elsewhere")
    assert "2 cubes" in run("--list ../jobs.csv", cwd="elsewhere").stderr
    check("a.npy", cubes["a"][0][cubes["a"][1]], 0.25)
    check("b.npy", cubes["b"][0])


def test_cells_add_to_lists_and_replace_other_values(cubes):
    jobs = table("input,exclude,exclude,shrinkage", "a.hdr,a-clouds.hdr,b-clouds.hdr,0.5", "b.hdr,,,")
    run(f"{jobs} --exclude c-clouds.hdr --shrinkage 0.1 -o {{name}}.npy")
    check("a.npy", cubes["a"][0][cubes["a"][1] & cubes["b"][1] & cubes["c"][1]], 0.5)
    check("b.npy", cubes["b"][0][cubes["c"][1]], 0.1)


def test_a_row_gives_what_its_own_run_does(cubes):
    np.savetxt("t.txt", cubes["a"][0][3, 4])
    rows = ["a.hdr,,,,", "b.hdr,mf,t.txt,,", "b.hdr,ace,t.txt,5,", "c.hdr,mf,t.txt,,2-4", "c.hdr,,,,"]
    titles = ["input", "method", "target", "columns", "lines"]
    jobs = table(",".join([*titles, "output"]), *(f"{row},{i}.img" for i, row in enumerate(rows)))
    run(f"detect {jobs}")
    for i, row in enumerate(rows):
        flags = " ".join(f"--{key} {cell}" for key, cell in zip(titles, row.split(","), strict=True) if cell)
        run(f"detect {flags} -o alone.img")
        assert np.array_equal(read_raster(f"{i}.img"), read_raster("alone.img"))
        assert Path(f"{i}.img.hdr").read_text() == Path("alone.img.hdr").read_text()
    run(f"detect --method mf {table('input,target', 'a.hdr,t.txt')} -o mf.img")


@pytest.mark.parametrize(
    ("row", "phrase"),
    [
        ("absent.hdr,,b.npy", "absent.hdr"),
        ("b.hdr,7,b.npy", "ddof"),
        ("b.hdr,b.npy", "no cell for output"),
        ("b.hdr,0,1,b.npy", "cell 5 has no title"),
        ('"b.hdr,,b.npy', "quote"),
        (",,b.npy", "no input"),
        ("b.hdr,,", "no output"),
        ("b.hdr,,b.xyz", "b.xyz"),
        ("b.hdr,,./a.npy", "jobs.csv:2"),
        ("b.hdr,,c.img", "would overwrite"),
        ("b.hdr,,c-clouds.img", "would overwrite"),
        ("b.hdr,,jobs.csv", "would overwrite"),
    ],
)
def test_a_bad_row_costs_only_its_cube(cubes, row, phrase):
    jobs = table("exclude,input,ddof,output", ",a.hdr,,a.npy", f",{row}", 'c-clouds.hdr,"c.hdr",,c.npy')
    before = Path("jobs.csv").read_text()
    done = run(f"{jobs} --overwrite", 1)
    assert done.stderr.startswith("hsicov: jobs.csv:3: ") and "1 of 3 cubes failed" in done.stderr
    assert phrase in done.stderr and done.stderr.count("jobs.csv:3: ") == 1
    assert written() == ["a", "c"] and Path("jobs.csv").read_text() == before
    check("c.npy", cubes["c"][0][cubes["c"][1]])


def test_each_row_prints_a_line():
    jobs = table("input,ddof", "a.hdr,0", "b.hdr,9", "absent.hdr,", "c.hdr,")
    for command in ("", "info"):
        lines = [json.loads(line) for line in run(f"{command} {jobs} -o -", 1).stdout.splitlines()]
        assert [line.get("status") for line in lines] == [None, 2, 1, None]
        assert [line["input"] for line in lines] == ["a.hdr", "b.hdr", "absent.hdr", "c.hdr"]


def test_inputs_of_bad_rows_and_other_shards_are_spared():
    jobs = table("input,ddof,exclude,output", "a.hdr,,,b-clouds.img", "b.hdr,9,{name}-clouds.hdr#1,b.npy")
    refused(f"{jobs} --shard 1/2 --overwrite", 2, "jobs.csv:2: b-clouds.img", "would overwrite")


@needs_gdal
def test_members_of_a_later_vrt_are_spared():
    translate("b.img", "b.tif")
    translate("b.tif", "mosaic.vrt")
    before = Path("b.tif").read_bytes()
    run(f"pca {table('input,output', 'a.hdr,b.tif', 'mosaic.vrt,m.tif')} --overwrite", 1)
    assert Path("b.tif").read_bytes() == before and Path("m.tif").exists()


def test_shards_and_skipping(cubes):
    jobs = table("input,output", *(f"{name}.hdr,{name}.npy" for name in "abc"))
    run(f"{jobs} --shard 1/2")
    run(f"{jobs} --shard 5/5")
    assert written() == ["a", "c"]
    assert "1 cube (2 more were done already)" in run(f"{jobs} --skip-existing").stderr
    for name in "abc":
        check(f"{name}.npy", cubes[name][0])


@pytest.mark.parametrize(
    ("titles", "flags", "phrase"),
    [
        ("input,exclud", "", "did you mean exclude?"),
        ("cube,exclude", "", 'jobs.csv:1: unknown column "cube"'),
        ("mask,exclude", "", "no column is called input"),
        ("input,threads", "", "cannot differ"),
        ("input,target", "", "of no use"),
        ("input,mask,mask", "", "two columns"),
        ("input,mask", "-o one.npy", "{name}"),
        ("input,mask", "--pool", "merge those"),
        ("input,mask", "--checkpoint state.hcs", "--skip-existing"),
        ("input,mask", "c.hdr", "give it a row"),
    ],
)
def test_what_is_wrong_for_every_row(titles, flags, phrase):
    refused(f"{table(titles, 'a.hdr,', 'b.hdr,')} -o {{name}}.json {flags}", 2, phrase)


def test_a_comma_that_could_mean_two_things():
    refused(f"{table('input;nodata', 'a.hdr;0,5')} -o a.npy", 2, "jobs.csv:2", "one number or two")
    refused(f"{table('input,valid max', 'a.hdr,' + json.dumps('9,500'))} -o a.npy", 2, "is not a number")


def test_inputs_alone_are_a_plain_list(cubes):
    os.rename("b.hdr", "b,2.hdr")
    os.rename("b.img", "b,2.img")
    for rows in (("input", '"b,2.hdr"', "a.hdr"), ("b,2.hdr", "a.hdr")):
        run(f"{table(*rows)} --pool -o pool.npy")
        check("pool.npy", np.stack([cubes["a"][0], cubes["b"][0]]))
