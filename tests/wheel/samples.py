"""One cube, written by other libraries. Each is imported only when it is used, as the order matters."""

import numpy as np

CUBE = np.random.default_rng(5).integers(100, 3000, (30, 20, 5)).astype("i2")
COVARIANCE = np.cov(CUBE.reshape(-1, 5).T)
GRID = (30, 0, 500000, 0, -30, 4200000)


def write_tiff(path):
    import rasterio

    with rasterio.open(
        path, "w", "GTiff", 20, 30, 5, "EPSG:32611", rasterio.Affine(*GRID), "int16", compress="zstd"
    ) as file:
        file.write(CUBE.transpose(2, 0, 1))


def write_netcdf(path):
    import netCDF4

    with netCDF4.Dataset(path, "w") as file:
        axes = [file.createDimension(*axis) for axis in zip(("y", "x", "band"), CUBE.shape, strict=True)]
        file.createVariable("cube", "i2", axes, zlib=True)[...] = CUBE


def write_hdf5(path):
    import h5py

    with h5py.File(path, "w") as file:
        file.create_dataset("cube", data=CUBE, compression="gzip")
        file["wavelength"] = np.arange(400.0, 900, 100)
        file["wavelength"].make_scale()
        file["cube"].dims[2].attach_scale(file["wavelength"])


def write_zarr(path, version):
    import xarray

    xarray.Dataset({"cube": (("y", "x", "band"), CUBE)}).to_zarr(
        path, zarr_format=version, consolidated=False
    )


def write_matlab(path):
    import scipy.io

    scipy.io.savemat(path, {"cube": CUBE})


def write_swath(path):
    """Radiance in EMIT's layout, with a look-up table that turns it over."""
    import netCDF4
    import rasterio

    radiance = np.random.default_rng(6).normal(1, 0.01, (400, 4, 12))
    lines, samples = np.mgrid[400:0:-1, 1:5]
    with netCDF4.Dataset(path, "w") as file:
        file.geotransform = np.array([-115, 0.001, 0, 37, 0, -0.001])
        file.spatial_ref = rasterio.CRS.from_epsg(4326).to_wkt()
        for axis in {"downtrack": 400, "crosstrack": 4, "bands": 12, "ortho_y": 400, "ortho_x": 4}.items():
            file.createDimension(*axis)
        file.createVariable("radiance", "f4", ("downtrack", "crosstrack", "bands"))[...] = radiance
        for name, values in {"wavelengths": np.arange(2250, 2370, 10), "fwhm": 8}.items():
            variable = file.createVariable(f"sensor_band_parameters/{name}", "f4", "bands")
            variable[...], variable.units = values, "nm"
        for name, values in {"glt_x": samples, "glt_y": lines}.items():
            file.createVariable(f"location/{name}", "i4", ("ortho_y", "ortho_x"), fill_value=0)[...] = values


WRITERS = {
    "a.tif": write_tiff,
    "a.nc": write_netcdf,
    "a.h5": write_hdf5,
    "a.mat": write_matlab,
    "two.zarr": lambda path: write_zarr(path, 2),
    "three.zarr": lambda path: write_zarr(path, 3),
}
