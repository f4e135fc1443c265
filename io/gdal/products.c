#include "io/gdal/products.h"

#include "base/numbers.h"

#include <fnmatch.h>
#include <stddef.h>

#define EMIT                                                                                                 \
    .required_array = "/location/glt_x", .glt_samples = "/location/glt_x", .glt_lines = "/location/glt_y"

#define MAPPING(array) .grid = {.places = {array "@GeoTransform"}, .crs = array "@spatial_ref"}

#define PACE_L1B(part)                                                                                       \
    .name = "PACE OCI L1B", .patterns = {"/observation_data/rhot_" part},                                    \
    .wavelengths = "/sensor_band_parameters/" part "_wavelength",                                            \
    .fwhm = "/sensor_band_parameters/" part "_bandpass"

// The cube's name spells the detector in capitals, and the attributes do not.
#define PRISMA(swath, capitals, detector)                                                                    \
    .patterns = {"/HDFEOS/SWATHS/PRS_" swath "/Data?Fields/" capitals "_Cube"}, .band_axis = 2,              \
    .wavelengths = "/@List_Cw_" detector, .fwhm = "/@List_Fwhm_" detector, .zero_spectrum_is_fill = true
#define PRISMA_PLACE "/HDFEOS/SWATHS/PRS_L1_HCO/Geolocation Fields/"
#define PRISMA_L1(swath, capitals, detector)                                                                 \
    .name = "PRISMA L1", PRISMA(swath, capitals, detector), .divisor = "/@ScaleFactor_" detector,            \
    .subtrahend = "/@Offset_" detector,                                                                      \
    .viewing = {30, .sun_zenith = "/@Sun_zenith_angle", .longitudes = PRISMA_PLACE "Longitude_SWIR",         \
                .latitudes = PRISMA_PLACE "Latitude_SWIR"}
#define PRISMA_L2(swath, capitals, detector)                                                                 \
    PRISMA(swath, capitals, detector), .at_zero = "/@L2Scale" detector "Min",                                \
                                       .at_65535 = "/@L2Scale" detector "Max"
#define PRISMA_GRID                                                                                          \
    .grid = {                                                                                                \
        GRID_FIRST_CENTRE, {"/@Product_ULcorner_easting", "/@Product_ULcorner_northing"}, "/@Epsg_Code", 30}

#define DLR(element, part)                                                                                   \
    .xml = {"SPECTRAL_IMAGE", "METADATA.XML", element, part}, .wavelengths = "wavelengthCenterOfBand",       \
    .gain = "GainOfBand", .offset = "OffsetOfBand", .fill = "backgroundValue"

#define ENMAP_VIEWING                                                                                        \
    .viewing = {30, .sun_elevation = "sunElevationAngle", .view_zenith = "acrossOffNadirAngle"}

#define TANAGER_ANGLES(group)                                                                                \
    .sun_zeniths = group "Data Fields/sun_zenith", .view_zeniths = group "Data Fields/sensor_zenith"

static const Product products[] = {
    {.name = "EMIT L1B",
     .patterns = {"/radiance"},
     EMIT,
     .viewing = {60, "/@time_coverage_start", .longitudes = "/location/lon", .latitudes = "/location/lat"}},
    {.name = "EMIT L2A", .patterns = {"/reflectance"}, EMIT},
    {.name = "EMIT", .patterns = {"/reflectance_uncertainty", "/mask", "/obs"}, EMIT},
    {.name = "EMIT",
     .patterns = {"/location/glt_?"},
     .grid = {.places = {"/@geotransform"}, .crs = "/@spatial_ref"}},

    {.name = "AVIRIS-3 or AVIRIS-NG L1B",
     .patterns = {"/radiance/radiance"},
     .required_array = "/geolocation_lookup_table/sample",
     .glt_samples = "/geolocation_lookup_table/sample",
     .glt_lines = "/geolocation_lookup_table/line"},
    {.name = "AVIRIS-3 or AVIRIS-NG L2A",
     .patterns = {"/reflectance/reflectance"},
     .required_array = "/transverse_mercator",
     MAPPING("/transverse_mercator")},
    {.name = "AVIRIS-3 or AVIRIS-NG",
     .patterns = {"/geolocation_lookup_table/*"},
     MAPPING("/transverse_mercator")},
    {.name = "HyTools",
     .patterns = {"/reflectance/reflectance"},
     .required_array = "/projection",
     MAPPING("/projection")},

    {.name = "NEON",
     .patterns = {"/*/Reflectance/Reflectance_Data", "/Reflectance/Reflectance_Data"},
     .band_axis = 3,
     .bad_windows = {".@Band_Window_1_Nanometers", ".@Band_Window_2_Nanometers"},
     .divisor = "@Scale_Factor",
     .grid = {GRID_MAP_INFO, {"Metadata/Coordinate_System/Map_Info"}}},

    {.name = "Tanager (ortho)",
     .patterns = {"/HDFEOS/GRIDS/HYP/Data?Fields/surface_reflectance",
                  "/HDFEOS/GRIDS/HYP/Data?Fields/toa_radiance", "/HDFEOS/GRIDS/HYP/Data?Fields/*"},
     .band_axis = 1,
     .grid = {GRID_HDF_EOS, {"/HDFEOS INFORMATION/StructMetadata.0"}, "..@epsg_code"},
     .viewing = {TANAGER_ANGLES("/HDFEOS/GRIDS/HYP/")}},
    {.name = "Tanager (basic)",
     .patterns = {"/HDFEOS/SWATHS/HYP/Data?Fields/surface_reflectance",
                  "/HDFEOS/SWATHS/HYP/Data?Fields/toa_radiance", "/HDFEOS/SWATHS/HYP/Data?Fields/*"},
     .band_axis = 1,
     .viewing = {TANAGER_ANGLES("/HDFEOS/SWATHS/HYP/"),
                 .longitudes = "/HDFEOS/SWATHS/HYP/Geolocation Fields/Longitude",
                 .latitudes = "/HDFEOS/SWATHS/HYP/Geolocation Fields/Latitude"}},

    {PRISMA_L1("L1_HCO", "VNIR", "Vnir"), .partner = "SWIR_Cube"},
    {PRISMA_L1("L1_H??", "VNIR", "Vnir")},
    {PRISMA_L1("L1_H??", "SWIR", "Swir")},
    {.name = "PRISMA L2B or L2C", PRISMA_L2("L2[BC]_HCO", "VNIR", "Vnir"), .partner = "SWIR_Cube"},
    {.name = "PRISMA L2B or L2C", PRISMA_L2("L2[BC]_HCO", "SWIR", "Swir")},
    {.name = "PRISMA L2D", PRISMA_L2("L2D_HCO", "VNIR", "Vnir"), PRISMA_GRID, .partner = "SWIR_Cube"},
    {.name = "PRISMA L2D", PRISMA_L2("L2D_HCO", "SWIR", "Swir"), PRISMA_GRID},

    {PACE_L1B("blue")},
    {PACE_L1B("red")},
    {PACE_L1B("SWIR")},
    {.name = "PACE OCI L2", .patterns = {"/geophysical_data/Rrs", "/geophysical_data/rhos"}},

    {.name = "DESIS",
     .patterns = {"DESIS*SPECTRAL_IMAGE*"},
     DLR("band", XML_ALL_BANDS),
     .fwhm = "wavelengthWidthOfBand"},
    {.name = "EnMAP L1B",
     .patterns = {"ENMAP*SPECTRAL_IMAGE_VNIR*"},
     DLR("bandID", XML_FIRST_BANDS),
     ENMAP_VIEWING,
     .fwhm = "FWHMOfBand"},
    {.name = "EnMAP L1B",
     .patterns = {"ENMAP*SPECTRAL_IMAGE_SWIR*"},
     DLR("bandID", XML_LAST_BANDS),
     ENMAP_VIEWING,
     .fwhm = "FWHMOfBand"},
    {.name = "EnMAP",
     .patterns = {"ENMAP*SPECTRAL_IMAGE*", "*SPECTRAL_IMAGE*"},
     DLR("bandID", XML_ALL_BANDS),
     ENMAP_VIEWING,
     .fwhm = "FWHMOfBand"},

    {.name = "Wyvern", .patterns = {"wyvern_*_l2a.tif*"}, .uint16_divisor = 10000},
    {.name = "Wyvern", .patterns = {"wyvern*.tif*"}},
    {.name = "Pixxel",
     .patterns = {"FF[0-9][0-9]_*_L2A_*.tif", "FF[0-9][0-9]_*_L1C_*.tif"},
     .uint16_divisor = 50000},
    {.name = "Pixxel", .patterns = {"FF[0-9][0-9]_*_L1?_*.tif", "pixxel*.tif"}},
};

const Product *product_match(const Product *previous, const char *name, int *rank)
{
    // With FNM_PATHNAME, no pattern for a raster fits an array.
    const int flags = FNM_PATHNAME | (*name == '/' ? 0 : FNM_CASEFOLD);
    for (const Product *row = previous ? previous + 1 : products; row < products + COUNT_OF(products); row++)
        for (*rank = 0; *rank < PRODUCT_PATTERNS && row->patterns[*rank]; ++*rank)
            if (fnmatch(row->patterns[*rank], name, flags) == 0)
                return row;
    return NULL;
}

// PRISMA's L2D is left out, as it is on a map grid.
bool product_has_detector_first(const char *name)
{
    return fnmatch("/HDFEOS/SWATHS/PRS_L1_*", name, 0) == 0 ||
           fnmatch("/HDFEOS/SWATHS/PRS_L2[BC]_*", name, 0) == 0;
}
