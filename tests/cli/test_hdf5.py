"""The ways that HDF5 can store an array, which GDAL cannot write."""

import json
import zlib
from pathlib import Path

import numpy as np
import pytest
from cubes import AXES, noise
from oracle import check_matrix, statistics
from program import refused, result, run
from server import serving

h5py = pytest.importorskip("h5py")

SHAPE = (23, 19, 7)
STORAGES = {
    "contiguous": {},
    "chunked": {"chunks": (5, 4, 3)},
    "deflated": {"chunks": (7, 7, 7), "compression": "gzip"},
    "all three": {"chunks": (3, 5, 1), "compression": "gzip", "shuffle": True, "fletcher32": True},
    "another filter": {"chunks": (5, 4, 3), "scaleoffset": 0},
    "external": {"external": [("values.raw", 10, h5py.h5f.UNLIMITED)]},
}


def check(cube, flags="--band-axis 3", path="cube.h5"):
    check_matrix(result(f"{path} {flags}")["covariance"], statistics(cube))


@pytest.mark.parametrize("storage", STORAGES)
def test_storages(rng, storage):
    types = ["<i2", ">u2", "u1"] if storage == "another filter" else [">i2", "<f4", ">f8"]
    for dtype, interleave, user_block in zip(types, AXES, (0, 0, 1024), strict=True):
        cube = noise(rng, SHAPE, np.dtype(dtype).str[1:])
        if storage == "another filter":
            cube %= 100  # HDF5 1.14 cannot read it back where it saves no bits
        with h5py.File("cube.h5", "w", userblock_size=user_block) as file:
            file.create_dataset(
                "a/cube", data=cube.transpose(AXES[interleave]).astype(dtype), **STORAGES[storage]
            )
        check(cube, f"--band-axis {AXES[interleave].index(2) + 1}")


def test_chunks_that_were_never_written_or_skipped_a_filter(rng):
    cube = np.full(SHAPE, 77, "i2")
    cube[:10] = noise(rng, (10, *SHAPE[1:]))
    with h5py.File("cube.h5", "w") as file:
        array = file.create_dataset("cube", SHAPE, "i2", chunks=(5, 19, 7), compression="gzip", fillvalue=77)
        array[:5] = cube[:5]
        array.id.write_direct_chunk((5, 0, 0), cube[5:10].tobytes(), filter_mask=1)
    check(cube, "--band-axis 3 --nodata none")


def write_vrt(member):
    Path("cube.vrt").write_text(
        '<VRTDataset rasterXSize="19" rasterYSize="23"><VRTRasterBand dataType="Int16"><SimpleSource>'
        f"<SourceFilename>{member}</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>"
    )


@pytest.mark.parametrize("time", [h5py.h5d.FILL_TIME_NEVER, h5py.h5d.FILL_TIME_IFSET])
def test_unwritten_chunks_with_no_fill(rng, time, monkeypatch):
    cube = noise(rng, SHAPE)
    cube[10:15] = 0
    with h5py.File("cube.h5", "w") as file:
        for name, values in ((b"cube", cube), (b"plane", cube[..., 0])):
            creation = h5py.h5p.create(h5py.h5p.DATASET_CREATE)
            creation.set_chunk((5, *values.shape[1:]))
            creation.set_fill_time(time)
            space = h5py.h5s.create_simple(values.shape)
            array = h5py.Dataset(h5py.h5d.create(file.id, name, h5py.h5t.STD_I16LE, space, creation))
            array[:10], array[15:] = values[:10], values[15:]
    refused("cube.h5 --band-axis 3 -o c.npy", 1, "lacks 1 of the chunks", "--nodata none")
    for reader in ("", "--reader gdal"):
        check(cube, f"--band-axis 3 --nodata none --threads 1 {reader}")
    check(np.delete(cube, np.s_[10:15], 0), "--band-axis 3 --nodata 0 --nodata-bands all")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        url = f"{server.url}/cube.h5"
        for reader in ("", "--reader gdal"):
            refused(f"{url} --band-axis 3 {reader} -o c.npy", 1, "lacks 1 of the chunks", "--nodata none")
        check(cube, "--band-axis 3 --nodata none", url)
        check(cube[:10], "--band-axis 3 --lines 1-10", url)
    write_vrt('HDF5:"cube.h5"://plane')
    if time == h5py.h5d.FILL_TIME_NEVER:
        refused("cube.vrt -o c.npy", 1, "never written")
    else:
        refused("cube.vrt -o c.npy", 1, "lacks 1 of the chunks of its members", "--nodata none")
        check(cube[..., :1], "--nodata none", "cube.vrt")


def test_remote_bands_that_were_never_written_are_constant(rng, monkeypatch):
    cube = noise(rng, SHAPE)
    cube[..., 6] = 0
    with h5py.File("cube.h5", "w") as file:
        file.create_dataset("cube", SHAPE, "i2", chunks=(5, 19, 3))[..., :6] = cube[..., :6]
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with serving() as server:
        check(cube, path=f"{server.url}/cube.h5")


@pytest.mark.parametrize("lost", ["file", "array", "nested"])
def test_a_virtual_dataset_that_lacks_a_source(rng, lost):
    def write_virtual(path, source):
        with h5py.File(path, "w") as file:
            layout = h5py.VirtualLayout(cube.shape, "i2")
            layout[:] = h5py.VirtualSource(source, "cube", cube.shape)
            file.create_virtual_dataset("cube", layout)

    cube = noise(rng, (*SHAPE[:2], 1))
    Path("in").mkdir()
    with h5py.File("in/part.h5", "w") as file:
        file["cube"] = cube
    write_virtual("in/middle.h5", "/moved/part.h5")
    write_virtual("in/cube.h5", "middle.h5" if lost == "nested" else "part.h5")
    check(cube, path="in/cube.h5")
    if lost == "array":
        h5py.File("in/part.h5", "w").close()
    else:
        Path("in/part.h5").unlink()
    write_vrt('HDF5:"in/cube.h5"://cube')
    for command in ("in/cube.h5 --band-axis 3", "cube.vrt"):
        assert len(refused(f"{command} -o c.npy", 1, "part.h5").splitlines()) == 1


def test_values_in_another_file(rng):
    cube = noise(rng, SHAPE)
    with h5py.File("other.bin", "w") as file:
        file["cube"] = cube
    with h5py.File("cube.h5", "w") as file:
        layout = h5py.VirtualLayout(SHAPE, "i2")
        layout[:] = h5py.VirtualSource("other.bin", "cube", SHAPE)
        file.create_virtual_dataset("cube", layout)
    check(cube)
    refused("cube.h5 --band-axis 3 -o other.bin", 2, "other.bin")


@pytest.mark.parametrize("damage", ["stream", "short", "long", "checksum"])
def test_a_damaged_chunk_is_refused(rng, damage):
    cube = noise(rng, SHAPE)
    filters = {"fletcher32": True} if damage == "checksum" else {"compression": "gzip"}
    with h5py.File("cube.h5", "w") as file:
        array = file.create_dataset("cube", data=cube, chunks=(5, 19, 7), **filters)
        array.id.flush()
        stored, values = bytearray(array.id.read_direct_chunk((5, 0, 0))[1]), cube[5:10].tobytes()
        stored[len(stored) // 2] ^= 1
        wrong = {"short": zlib.compress(values[:-2]), "long": zlib.compress(values + b"00")}
        array.id.write_direct_chunk((5, 0, 0), wrong.get(damage, bytes(stored)))
    said = refused("cube.h5 --band-axis 3 -o out.bin", 1, "cube.h5: is damaged", "line 6")
    assert len(said.splitlines()) == 1


def test_a_vrt_over_netcdf_is_quiet(rng):
    cube = noise(rng, (300, 200, 1))
    with h5py.File("cube.nc", "w") as file:
        file.create_dataset("cube", data=cube[..., 0], chunks=(20, 200), compression="gzip")
    Path("cube.vrt").write_text(
        '<VRTDataset rasterXSize="200" rasterYSize="300"><VRTRasterBand dataType="Int16"><SimpleSource>'
        '<SourceFilename>NETCDF:"cube.nc":cube</SourceFilename></SimpleSource></VRTRasterBand></VRTDataset>'
    )
    done = run("cube.vrt -q --threads 3 -o -")
    assert done.stderr == ""
    check_matrix(json.loads(done.stdout)["covariance"], statistics(cube))
