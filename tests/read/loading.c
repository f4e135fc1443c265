// GDAL is loaded only when needed. The tests run in this order, as it is never unloaded.
#include "base/module.h"
#include "base/parallel.h"
#include "io/common/gdal_module.h"
#include "io/raster/raster.h"
#include "io/source.h"
#include "tests/support.h"

#include <inttypes.h>
#include <link.h>
#include <string.h>

enum { THREADS = 8 };

static const float pixels[] = {1, 2, 3, 4, 5, 6};
static const Window whole = {0, 2, 0, 3};

static int is_gdal(struct dl_phdr_info *info, size_t size, void *user)
{
    (void)size;
    (void)user;
    return strstr(info->dlpi_name, "/libgdal") != NULL;
}

static bool write_raster(const char *path, bool located, Error *error)
{
    const RasterLayout layout = {
        .window = whole, .bands = 1, .georeference = {located, {500, 2, 0, 900, 0, -2}, NULL}};
    Raster *raster = raster_open(path, &layout, error);
    const bool ok = raster && raster_write(raster, whole, pixels, error) &&
                    raster_finish(raster, TOGGLE_OFF, error) && raster_publish(raster, error);
    raster_close(raster);
    return ok;
}

static bool reads_back(const char *path, bool located, Error *error)
{
    static const int64_t band = 0;
    float values[COUNT_OF(pixels)];
    Georeference georeference;
    Arena arena = {0};
    Source *source = source_open(path, NULL, error);
    Reader *reader = source ? source->open_reader(source, &band, 1, error) : NULL;
    bool ok = reader && reader->read(reader, whole, values, error) &&
              source_georeference(source, &georeference, &arena, error) &&
              georeference.has_transform == located;
    for (size_t i = 0; ok && i < COUNT_OF(pixels); i++)
        ok = values[i] == pixels[i];
    if (reader)
        reader->close(reader);
    if (source)
        source->close(source);
    arena_free(&arena);
    return ok || FAIL(error, STATUS_FILE, "%s: is not what was written", path);
}

static void plain_envi_does_without_gdal(void **state)
{
    (void)state;
    Error error = {0};
    assert_ok(write_raster("plain.img", false, &error) && reads_back("plain.img", false, &error), &error);
    assert_null(source_open("absent.tif", NULL, &error));
    assert_false(dl_iterate_phdr(is_gdal, NULL));
}

// Each kind of job registers other drivers.
static bool use_gdal(void *user, int thread, int64_t index, Error *error)
{
    (void)user;
    (void)thread;
    if (index % 3 == 2)
        return reads_back("plain.vrt", false, error);
    char path[32];
    snprintf(path, sizeof path, "%" PRId64 ".%s", index, index % 3 ? "img" : "tif");
    return write_raster(path, true, error) && reads_back(path, true, error);
}

static void threads_load_and_use_it_at_once(void **state)
{
    (void)state;
    Error error = {0};
    assert_ok(write_raster("plain.img", false, &error), &error);
    write_text("plain.vrt", "<VRTDataset rasterXSize='3' rasterYSize='2'>"
                            "<VRTRasterBand dataType='Float32' band='1'><SimpleSource>"
                            "<SourceFilename>plain.img</SourceFilename>"
                            "</SimpleSource></VRTRasterBand></VRTDataset>");
    assert_ok(parallel_for(THREADS, 60, use_gdal, NULL, &error), &error);
    assert_true(dl_iterate_phdr(is_gdal, NULL));
}

static void assert_not_loaded(const char *file, const char *symbol, const char *version, const char *part)
{
    Error error = {0};
    assert_null(module_load(&(Module){"GDAL", file, symbol, version, "install it", STATUS_FILE}, &error));
    assert_int_equal(error.status, STATUS_FILE);
    assert_contains(error.text, part);
}

static void a_wrong_module_is_refused(void **state)
{
    (void)state;
    assert_not_loaded("absent.so", GDAL_CALLS_SYMBOL, GDAL_CALLS_VERSION, "no GDAL module (absent.so)");
    assert_not_loaded("hsicov-gdal.so", "source_open", GDAL_CALLS_VERSION, "does not load");
    assert_not_loaded("hsicov-gdal.so", GDAL_CALLS_SYMBOL, "0", "of version " GDAL_CALLS_VERSION ", not 0");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(plain_envi_does_without_gdal, enter_scratch, leave_scratch),
        cmocka_unit_test_setup_teardown(threads_load_and_use_it_at_once, enter_scratch, leave_scratch),
        cmocka_unit_test(a_wrong_module_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
