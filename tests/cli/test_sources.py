"""Zarr stores, URLs, stacks, libraries, the second ENVI reader, and files that are no cubes."""

import gzip
import json
import re
from pathlib import Path

import containers
import cubes
import numpy as np
import oracle
import pytest
from program import cpu_only, execute, needs_gdal, refused, result, run
from server import serving

SHAPE = (19, 23, 5)


def check(command, cube, **how):
    found = result(command)
    oracle.check(found, oracle.statistics(cube, **how))
    return found


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as running:
        yield f"http://127.0.0.1:{running.server_port}"


@needs_gdal
def test_urls(rng, server):
    cube = cubes.write("cube", cubes.scene(rng, SHAPE))
    mask = rng.random(SHAPE[:2]) < 0.5
    cubes.to_geotiff("cube")
    np.save("cube.npy", cube)
    np.save("mask.npy", mask)
    containers.write_mat73("cube.mat", {"cube": cube})
    containers.write_zarr("cube.zarr", {"cube": cube}, ["y", "x", "band"])
    for name in (
        "cube.hdr",
        "cube.img",
        "cube.hdr --reader gdal",
        "cube.tif",
        "cube.npy",
        "cube.zarr",
        "cube.mat",
    ):
        check(f"{server}/{name}", cube)
    check(f"cube.hdr --mask {server}/mask.npy", cube, chosen=mask)
    run(f"{server}/cube.tif?signature=a/b.c -o {{name}}.json")
    assert Path("cube.json").exists()
    refused(f"{server}/absent.tif -o -", 1, "absent.tif: No such file")
    refused(f"{server}/absent.zarr -o -", 1, "absent.zarr: has no Zarr metadata")


def test_urls_in_files_are_not_relative_paths(rng, server):
    cube = cubes.write("cube", cubes.scene(rng, SHAPE))
    Path("jobs").mkdir()
    Path("jobs/run.cfg").write_text(f'input = "{server}/cube.hdr";\n')
    Path("jobs/list.txt").write_text(f"{server}/cube.hdr\n")
    check("-c jobs/run.cfg", cube)
    check("--list jobs/list.txt", cube)
    assert f'"{server}/cube.hdr"' in run("-c jobs/run.cfg --print-config").stdout


def test_a_zarr_store_keeps_its_name(rng):
    cube = cubes.scene(rng, SHAPE)
    containers.write_zarr("scene.zarr", {"cube": cube}, ["y", "x", "band"])
    cubes.write("scene", cube[:5])
    check("scene.zarr", cube)
    run("scene.zarr/ -o {name}.json")
    assert json.loads(Path("scene.json").read_text())["count"] == 19 * 23


def test_a_zarr_codec_that_gdal_lacks_is_named(rng):
    containers.write_zarr("scene.zarr", {"cube": cubes.scene(rng, SHAPE)}, ["y", "x", "band"])
    for path in (Path("scene.zarr/.zmetadata"), Path("scene.zarr/cube/.zarray")):
        path.write_text(path.read_text().replace("zlib", "unheard"))
    refused("scene.zarr -o -", 1, "scene.zarr", "unheard")


def test_zarr_3_is_read_or_refused_with_the_version_that_has_it(rng):
    cube = cubes.scene(rng, SHAPE)
    Path("v3.zarr/cube/c/0/0").mkdir(parents=True)
    Path("v3.zarr/cube/c/0/0/0").write_bytes(cube.tobytes())
    Path("v3.zarr/zarr.json").write_text('{"zarr_format": 3, "node_type": "group"}')
    array = {
        "zarr_format": 3,
        "node_type": "array",
        "shape": SHAPE,
        "data_type": "int16",
        "chunk_grid": {"name": "regular", "configuration": {"chunk_shape": SHAPE}},
        "chunk_key_encoding": {"name": "default"},
        "fill_value": -1,
        "codecs": [{"name": "bytes", "configuration": {"endian": "little"}}],
        "dimension_names": ["y", "x", "band"],
    }
    Path("v3.zarr/cube/zarr.json").write_text(json.dumps(array))
    Path("unknown").write_bytes(bytes(9))
    gdal = tuple(map(int, re.search(r"GDAL \((\d+)\.(\d+)", refused("unknown -o -", 1)).groups()))
    if gdal < (3, 8):
        refused("v3.zarr -o -", 1, "Zarr 3", "GDAL 3.8")
    else:
        check("v3.zarr", cube)
    # One shard holds a chunk for each band, and then their offsets and sizes.
    inner = {"chunk_shape": [*SHAPE[:2], 1], "codecs": array["codecs"], "index_codecs": array["codecs"]}
    array["codecs"] = [{"name": "sharding_indexed", "configuration": inner}]
    Path("v3.zarr/cube/zarr.json").write_text(json.dumps(array))
    size = cube[..., 0].nbytes
    index = np.array([(band * size, size) for band in range(SHAPE[2])], "<u8")
    Path("v3.zarr/cube/c/0/0/0").write_bytes(cube.transpose(2, 0, 1).tobytes() + index.tobytes())
    if gdal < (3, 13):
        refused("v3.zarr -o -", 1, "shards", "GDAL 3.13")
    else:
        check("v3.zarr", cube)


@needs_gdal
@pytest.mark.parametrize("types", ["i2 u2 u1", "u1 i2 f4", "i4 f4 u2"])
def test_the_bands_of_a_vrt_may_differ_in_type(rng, types):
    bands = [cubes.noise(rng, SHAPE[:2], code) for code in types.split()]
    for number, band in enumerate(bands):
        cubes.write(f"b{number}", band)
    execute(["gdalbuildvrt", "-q", "-separate", "cube.vrt", "b0.img", "b1.img", "b2.img"])
    check("cube.vrt", np.stack([band.astype("f8") for band in bands], 2))


@needs_gdal
def test_a_widened_band_keeps_its_fill(rng):
    bands = [cubes.noise(rng, SHAPE[:2], code) for code in ("i4", "f4")]
    bands[1][:3] = -9999.9  # which float32 and float64 round differently
    cubes.write("b0", bands[0])
    cubes.write("b1", bands[1], fill=-9999.9)
    execute(["gdalbuildvrt", "-q", "-separate", "cube.vrt", "b0.img", "b1.img"])
    check("cube.vrt", np.stack([band[3:].astype("f8") for band in bands], 2))
    # Without NODATA in the source, its own values come through, where GDAL otherwise writes the band's.
    Path("cube.vrt").write_text(re.sub("<NODATA>.*</NODATA>", "", Path("cube.vrt").read_text()))
    check("cube.vrt", np.stack([band[3:].astype("f8") for band in bands], 2))


@needs_gdal
def test_a_tiff_of_many_pages_is_refused_with_a_cure_that_works(rng):
    cube = cubes.scene(rng, SHAPE, "u2")
    containers.write_tiff_pages("pages.tif", np.moveaxis(cube, 2, 0))
    said = refused("pages.tif -o -", 1, "pages.tif", "5 pages")
    execute(["bash", "-c", said[said.index("gdalbuildvrt") :]])
    check("cube.vrt", cube)
    containers.write_tiff_pages("thumbnail.tif", [cube[..., 0], cube[::4, ::4, 0]])
    assert "first of its 2 pages" in check("thumbnail.tif", cube[..., :1])["said"]


def test_each_spectrum_of_a_library_is_a_pixel(rng):
    spectra = cubes.scene(rng, (30, 1, 4), "f4")
    keys = {"file_type": "ENVI Spectral Library", "wavelength": [400, 500, 600, 700]}
    cubes.write("library", spectra[:, 0], "bsq", **keys)
    Path("library.img").rename("library.sli")
    check("library.sli --wavelengths 450-800", spectra[..., 1:])
    check("library.hdr --reader gdal", spectra)


@cpu_only
@pytest.mark.parametrize("interleave", cubes.AXES)
@pytest.mark.parametrize("code", cubes.TYPES)
def test_both_readers_give_the_same_bits(rng, code, interleave):
    order, compressed = rng.integers(2), int(rng.integers(3) == 0)
    cubes.write("a&b", cubes.noise(rng, (70, 131, 6), code), interleave, order, file_compression=compressed)
    choice = rng.choice(
        ["", "--bands 1,3-4,6", "--lines 2-60 --samples 5-99 --bands 2-6", "--noise lowerleft"]
    )
    for reader in ("auto", "gdal"):
        run(f"'a&b.hdr' {choice} --reader {reader} -o {reader}.npy")
    assert Path("auto.npy").read_bytes() == Path("gdal.npy").read_bytes()


@cpu_only
def test_gdal_is_given_a_tidy_header_and_checked_data(rng):
    cube = cubes.write("cube", cubes.scene(rng, SHAPE), order=1, header_offset=7)
    data = bytes(7) + Path("cube.img").read_bytes()
    Path("cube.img").write_bytes(data)
    Path("cube.hdr").write_text("\ufeff" + Path("cube.hdr").read_text().replace("\n", "\n  ; {\n  "))
    check("cube.hdr --reader gdal", cube)
    packed = gzip.compress(data)
    for damaged in (
        data[:-1],
        packed[:-8] + bytes(4) + packed[-4:],
        packed[: len(packed) // 2] + packed[-8:],
    ):
        Path("cube.img").write_bytes(damaged)
        refused("cube.hdr --reader gdal -o -", 1, "cube.img")


def test_files_that_are_no_cubes_are_named_for_what_they_are(rng):
    cubes.write("scene", cubes.scene(rng, SHAPE))
    run("scene.hdr -o scene.hcs")
    Path("scene.geojson").write_text('{"type": "FeatureCollection", "features": []}')
    Path("flight").mkdir()
    for name, phrase in [("scene.hcs", "saved sums"), ("scene.geojson", "--mask"), ("flight", "is a folder")]:
        assert "ENVI" not in refused(f"{name} -o -", 1, name, phrase)


def test_parent_is_the_name_of_the_folder(rng, monkeypatch):
    for lines, folder in enumerate(["monday", "{name}"], 10):
        Path(folder).mkdir()
        cubes.write(f"{folder}/cube", cubes.scene(rng, (lines, 3, 2)))
    refused("monday/cube.hdr {name}/cube.hdr --pool -o {parent}.json", 2, "{parent} has no meaning")
    run("monday/cube.hdr {name}//cube.img -o {parent}.json")
    assert [json.loads(Path(f"{name}.json").read_text())["count"] for name in ("monday", "{name}")] == [
        30,
        33,
    ]
    monkeypatch.chdir("monday")
    run("cube.hdr -o {parent}-{name}-{other}.json")
    assert Path("monday-cube-{other}.json").exists()


def test_info_describes_saved_sums(rng):
    cubes.write("cube", cubes.scene(rng, SHAPE), wavelength=range(400, 900, 100))
    run("cube.hdr --bands 2-4 --columns 10 --lines 3-12 --shard 1/2 -o part.hcs")
    said = run("info part.hcs").stdout
    for phrase in (
        "115\n",
        "3 of 5 (2-4)",
        "500 to 700 nm",
        "--columns 10",
        "cube.hdr, lines 3-7",
        "partial:",
    ):
        assert phrase in said
    Path("part.hcs").write_bytes(Path("part.hcs").read_bytes()[:-9])
    refused("info part.hcs", 1, "part.hcs")


def test_cubes_that_cannot_be_joined_are_told_how_they_differ(rng):
    cube = cubes.scene(rng, SHAPE)
    cubes.write("a", cube, wavelength=[400, 500, 600, 700, 800])
    cubes.write("moved", cube + 1, wavelength=[400, 500, 605, 700, 800])
    cubes.write("fewer", cube[..., :4])
    cubes.write("bare", cube + 2)
    for name, phrase in [
        ("fewer", "bands (4 against 5)"),
        ("moved", "band 3 is at 605 nm against 600"),
        ("bare", "only one of them has"),
    ]:
        refused(f"a.hdr {name}.hdr --pool -o -", 1, phrase)
    run("a.hdr --bands 1-3 -o a.hcs")
    for bands, phrase in ("1-2", "(3 chosen against 2)"), ("1-2,4", "band 3 is chosen in place of 4"):
        run(f"a.hdr --bands {bands} -o b.hcs")
        refused("merge b.hcs a.hcs -o o.npy", 1, phrase)


def test_warnings_name_small_classes_and_the_cure_for_band_files(rng):
    cube = cubes.write("cube", cubes.scene(rng, SHAPE))
    labels = np.ones(SHAPE[:2], "u1")
    labels[0, :3], labels[1, :4] = 17, 40
    np.save("labels.npy", labels)
    assert "(labels 17, 40)" in result("cube.hdr --classes labels.npy")["said"]
    cubes.write("b1", cube[..., 0])
    cubes.write("b2", cube[..., 1])
    assert result("b1.hdr b2.hdr --pool")["said"].count("gdalbuildvrt -separate") == 1
    assert "gdalbuildvrt -separate" in result("b1.hdr")["said"]
    assert "gdalbuildvrt" not in result("cube.hdr --bands 2")["said"]


@needs_gdal
@pytest.mark.parametrize(("ending", "start"), [(".msk", "II*"), (".aux.xml", "<PAMDataset><PAMRasterBand")])
def test_a_damaged_sidecar_is_not_taken_for_none(rng, ending, start):
    cubes.write("a", cubes.scene(rng, (9, 9, 3)))
    cubes.translate("a.img", "a.tif")
    Path(f"a.tif{ending}").write_text(start)
    refused("a.tif -o cov.bin", 1, "a.tif", "damaged")
