// Rasters are read back through GDAL's ordinary drivers.
#include "io/raster/raster.h"
#include "tests/support.h"
#include "tests/write/folder.h"

#include <cpl_conv.h>
#include <gdal.h>
#include <math.h>
#include <ogr_srs_api.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static const char *const paths[] = {"out.img", "out.tif"};
static const char *const band_names[] = {"PC 1", "PC 2", "a, {b}"};

static float pixel(int64_t band, int64_t line, int64_t sample)
{
    return (line + sample) % 7 ? (float)(band * 1000003 + line * 1009 + sample) : NAN;
}

static bool write_window(Raster *raster, Window window, int64_t bands, Error *error)
{
    float *values = malloc((size_t)(bands * window.lines * window.samples) * sizeof *values), *next = values;
    for (int64_t band = 0; band < bands; band++)
        for (int64_t line = 0; line < window.lines; line++)
            for (int64_t sample = 0; sample < window.samples; sample++)
                *next++ = pixel(band, window.line + line, window.sample + sample);
    const bool ok = raster_write(raster, window, values, error);
    free(values);
    return ok;
}

static void write_whole(const char *path, const RasterLayout *layout)
{
    Error error = {0};
    Raster *raster = raster_open(path, layout, &error);
    assert_ok(raster && write_window(raster, layout->window, layout->bands, &error) &&
                  raster_finish(raster, TOGGLE_OFF, &error) && raster_publish(raster, &error),
              &error);
    raster_close(raster);
}

static GDALDatasetH open_and_check_pixels(const char *path, const RasterLayout *layout)
{
    const Window window = layout->window;
    const int lines = (int)window.lines, samples = (int)window.samples;
    GDALDatasetH dataset = GDALOpen(path, GA_ReadOnly);
    assert_non_null(dataset);
    assert_int_equal(GDALGetRasterXSize(dataset), samples);
    assert_int_equal(GDALGetRasterYSize(dataset), lines);
    assert_int_equal(GDALGetRasterCount(dataset), layout->bands);
    float *values = malloc((size_t)lines * (size_t)samples * sizeof *values);
    for (int band = 0; band < layout->bands; band++) {
        GDALRasterBandH handle = GDALGetRasterBand(dataset, band + 1);
        assert_int_equal(GDALGetRasterDataType(handle), GDT_Float32);
        assert_true(isnan(GDALGetRasterNoDataValue(handle, NULL)));
        assert_int_equal(
            GDALRasterIO(handle, GF_Read, 0, 0, samples, lines, values, samples, lines, GDT_Float32, 0, 0),
            CE_None);
        for (int i = 0; i < lines * samples; i++) {
            const float want = pixel(band, window.line + i / samples, window.sample + i % samples);
            assert_true(isnan(want) ? isnan(values[i]) : values[i] == want);
        }
    }
    free(values);
    return dataset;
}

static void every_shape_reads_back(void **state)
{
    (void)state;
    // One strip, a short last strip, and lines longer than a strip.
    const Window windows[] = {
        {0, 1, 0, 1}, {3, 5, 2, 7}, {0, 1001, 0, 301}, {0, 3, 0, 70001}, {0, 70001, 0, 1}};
    for (size_t i = 0; i < COUNT_OF(windows); i++) {
        for (size_t j = 0; j < 2 * COUNT_OF(paths); j++) {
            const RasterLayout layout = {windows[i], j < 2 ? 3 : 1, band_names, "of {a}\ncube",
                                         .georeference = {0}};
            write_whole(paths[j % 2], &layout);
            GDALDatasetH dataset = open_and_check_pixels(paths[j % 2], &layout);
            assert_string_equal(GDALGetDescription(GDALGetRasterBand(dataset, 1)), "PC 1");
            if (layout.bands == 3)
                assert_string_equal(GDALGetDescription(GDALGetRasterBand(dataset, 3)),
                                    j ? "a, {b}" : "a_ _b_");
            assert_int_equal(GDALGetGeoTransform(dataset, (double[6]){0}), CE_Failure);
            GDALClose(dataset);
        }
    }
    assert_folder_holds("out.img out.img.hdr out.tif");
}

typedef struct {
    Raster *raster;
    int64_t first_sample;
    Error error;
} Stripe;

static void *write_stripe_upwards(void *argument)
{
    Stripe *stripe = argument;
    for (int64_t line = 400; line >= 10; line -= 10)
        write_window(stripe->raster, (Window){line, 10, stripe->first_sample, 100}, 3, &stripe->error);
    return NULL;
}

static void windows_come_in_any_order_from_threads(void **state)
{
    (void)state;
    const RasterLayout layout = {{10, 400, 5, 400}, 3, band_names, NULL, .georeference = {0}};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Error error = {0};
        const int64_t cached = GDALGetCacheUsed64();
        Raster *raster = raster_open(paths[i], &layout, &error);
        assert_ok(raster && raster_write(raster, (Window){10, 1, 6, 1}, (float[]){1, 2, 3}, &error), &error);
        Stripe stripes[4];
        pthread_t threads[4];
        for (int t = 0; t < 4; t++) {
            stripes[t] = (Stripe){raster, 5 + 100 * t, {0}};
            assert_int_equal(pthread_create(&threads[t], NULL, write_stripe_upwards, &stripes[t]), 0);
        }
        for (int t = 0; t < 4; t++) {
            pthread_join(threads[t], NULL);
            assert_ok(stripes[t].error.status == STATUS_OK, &stripes[t].error);
        }
        assert_ok(raster_finish(raster, TOGGLE_OFF, &error), &error);
        assert_int_equal(GDALGetCacheUsed64(), cached);
        if (folder_takes_unnamed_files())
            assert_folder_holds(i ? "out.img out.img.hdr" : "");
        assert_ok(raster_publish(raster, &error), &error);
        raster_close(raster);
        GDALClose(open_and_check_pixels(paths[i], &layout));
    }
}

static void check_placement(const char *path, int epsg, const double *transform)
{
    OGRSpatialReferenceH system = OSRNewSpatialReference(NULL);
    char *wkt = NULL;
    if (epsg) {
        assert_int_equal(OSRImportFromEPSG(system, epsg), OGRERR_NONE);
        assert_int_equal(OSRExportToWkt(system, &wkt), OGRERR_NONE);
    }
    RasterLayout layout = {
        {20, 4, 10, 6}, 1, NULL, NULL, .georeference = {.has_transform = true, .wkt = wkt}};
    memcpy(layout.georeference.transform, transform, sizeof(double[6]));
    write_whole(path, &layout);

    GDALDatasetH dataset = open_and_check_pixels(path, &layout);
    double got[6], want[2], at[2];
    assert_int_equal(GDALGetGeoTransform(dataset, got), CE_None);
    for (int corner = 0; corner < 4; corner++) {
        const double sample = corner & 1 ? 6 : 0, line = corner & 2 ? 4 : 0;
        GDALApplyGeoTransform(layout.georeference.transform, 10 + sample, 20 + line, &want[0], &want[1]);
        GDALApplyGeoTransform(got, sample, line, &at[0], &at[1]);
        assert_true(hypot(at[0] - want[0], at[1] - want[1]) < 1e-6 * fabs(transform[1]));
    }
    const char *const loosely[] = {"IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", NULL};
    if (epsg)
        assert_true(OSRIsSameEx(GDALGetSpatialRef(dataset), system, loosely));
    GDALClose(dataset);
    CPLFree(wkt);
    OSRRelease(system);
}

static void the_raster_lies_on_its_input(void **state)
{
    (void)state;
    const double c = 15 * cos(0.4), s = 15 * sin(0.4);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        check_placement(paths[i], 32611, (double[]){353128.75, 15, 0, 3813729.5, 0, -15});
        check_placement(paths[i], 32733, (double[]){353128.75, c, s, 3813729.5, s, -c});
        check_placement(paths[i], 32611, (double[]){353128.75, 15, 0, 3813729.5, 0, 15});
        check_placement(paths[i], 4326, (double[]){-118.5, 0.0005, 0, 34.25, 0, -0.0004});
        check_placement(paths[i], 5070, (double[]){-2000000, 30, 0, 1500000, 0, -30});
        check_placement(paths[i], 0, (double[]){100, 2, 0, 500, 0, -2});
    }
    assert_folder_holds("out.img out.img.hdr out.tif");
}

static void a_sheared_grid_needs_a_tiff(void **state)
{
    (void)state;
    const RasterLayout layout = {
        {0, 50, 0, 50},
        1,
        NULL,
        NULL,
        .georeference = {.has_transform = true, .transform = {100, 2, 1, 500, 0, -2}, .wkt = NULL}};
    Error error = {0};
    assert_null(raster_open("out.img", &layout, &error));
    assert_contains(error.text, "out.img: an ENVI header cannot hold");
    check_placement("out.tif", 32611, layout.georeference.transform);
    assert_folder_holds("out.tif");
}

static void neighbours_and_gdal_settings_are_left_alone(void **state)
{
    (void)state;
    write_text("cube.hdr", "ENVI\nsamples = 1\n");
    write_text("cube.bin", "earlier");
    CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", "YES");
    write_whole("cube.bin",
                &(RasterLayout){
                    {0, 2, 0, 2},
                    1,
                    NULL,
                    NULL,
                    .georeference = {.has_transform = true, .transform = {9, 2, 0, 9, 0, -2}, .wkt = NULL}});
    assert_string_equal(CPLGetConfigOption("GDAL_PAM_ENABLED", ""), "YES");
    assert_null(CPLGetConfigOption("CHECK_DISK_FREE_SPACE", NULL));
    CPLSetThreadLocalConfigOption("GDAL_PAM_ENABLED", NULL);
    assert_file_holds("cube.hdr", "ENVI\nsamples = 1\n");
    assert_folder_holds("cube.bin cube.bin.hdr cube.hdr");
}

static void failures_leave_the_earlier_file(void **state)
{
    (void)state;
    const RasterLayout layout = {{0, 100, 0, 100}, 2, NULL, NULL, .georeference = {0}};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        write_text(paths[i], "earlier");
        // The second limit has room for the pixels, but not for a TIFF's directory.
        for (int64_t limit = 1000; limit <= (i ? 80100 : 1000); limit += 79100) {
            Error error = {0};
            limit_file_size(limit);
            Raster *raster = raster_open(paths[i], &layout, &error);
            const bool ok = raster && write_window(raster, layout.window, 2, &error);
            raster_close(raster);
            lift_file_size_limit();
            assert_false(ok);
            assert_contains(error.text, paths[i]);
        }
        Error outside = {0}, missing = {0};
        Raster *raster = raster_open(paths[i], &layout, &outside);
        assert_ok(raster && write_window(raster, (Window){0, 99, 0, 100}, 2, &outside), &outside);
        assert_false(write_window(raster, (Window){99, 2, 0, 100}, 2, &outside));
        assert_false(raster_finish(raster, TOGGLE_OFF, &missing));
        assert_false(raster_publish(raster, &missing));
        raster_close(raster);
        assert_file_holds(paths[i], "earlier");
    }
    Error error = {0};
    assert_null(raster_open("out.npy", &layout, &error));
    assert_int_equal(error.status, STATUS_OPTIONS);
    assert_folder_holds("out.img out.tif");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_SCRATCH(every_shape_reads_back),
        IN_SCRATCH(windows_come_in_any_order_from_threads),
        IN_SCRATCH(the_raster_lies_on_its_input),
        IN_SCRATCH(a_sheared_grid_needs_a_tiff),
        IN_SCRATCH(neighbours_and_gdal_settings_are_left_alone),
        IN_SCRATCH(failures_leave_the_earlier_file),
    };
    GDALAllRegister();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
