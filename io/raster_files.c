#include "io/raster_files.h"

#include "base/machine.h"
#include "io/common/format.h"
#include "io/foreign.h"
#include "io/map/grid.h"
#include "io/source.h"

#include <string.h>

// More threads would only wait for each other to write.
enum { MOST_GATHERING_THREADS = 4 };

static bool uses_table(const RasterFiles *files)
{
    return (files->settings->glt || files->settings->ortho) &&
           (raster_files_wanted(files) || !files->table_has_other_use);
}

static Window window_of_map(const MapGrid *map)
{
    return (Window){0, map->lines, 0, map->samples};
}

// Returns NULL if the scores have nowhere to go.
static const char *first_output(const RasterFiles *files)
{
    const PictureRequest *pictures = &files->pictures.request;
    if (files->paths.count)
        return files->paths.items[0];
    return pictures->preview ? pictures->preview : pictures->report;
}

// A run that lacks memory is told the least --memory that would do. That figure holds only if the number of
// threads does not grow with it, so a small budget always has one.
static int gathering_threads(const Settings *settings)
{
    if (settings->memory && settings->memory < 256 * MIB)
        return 1;
    return (int)min64(MOST_GATHERING_THREADS, settings->threads ? settings->threads : machine_cores());
}

static void warn_of_lost_place(const RasterFiles *files, const Georeference *georeference, const char *path)
{
    const Cube *cube = &files->source->cube;
    if (georeference_places(georeference))
        return;
    if (uses_table(files))
        log_say(files->log, LEVEL_WARNING, "%s: has no georeferencing, so %s has none", files->glt.grid.path,
                path);
    else if (cube->glt.samples)
        log_say(files->log, LEVEL_WARNING,
                "%s: has no georeferencing, as %s is in the sensor's geometry; ⟦--ortho⟧ puts it on the map",
                path, cube->path);
    else if (georeference->has_geolocation || cube->product)
        log_say(files->log, LEVEL_WARNING,
                "%s: has no georeferencing, as %s is not on a map grid; ⟦--glt⟧ takes a table that puts it "
                "on one",
                path, cube->path);
}

// A reader takes the control points of an ENVI header for latitudes and longitudes.
static bool check_control_points(const Georeference *georeference, const char *path, Error *error)
{
    const bool in_degrees = !georeference->wkt || strncmp(georeference->wkt, "GEOG", 4) == 0;
    if (!georeference->point_count || in_degrees || format_of(path) != FORMAT_ENVI)
        return true;
    return FAIL(error, STATUS_OPTIONS,
                "%s: an ENVI header cannot hold the coordinate system of the control points; write a .tif",
                path);
}

static bool locate(RasterFiles *files, RasterLayout *layout, Error *error)
{
    if (uses_table(files)) {
        layout->window = window_of_map(&files->glt.grid);
        layout->georeference = files->glt.grid.georeference;
        return true;
    }
    return !files->paths.count ||
           source_georeference(files->source, &layout->georeference, &files->arena, error);
}

// Only the bands that will be written or shown are kept. They wait beside an output, as TMPDIR may be in
// memory.
static bool open_unmapped(RasterFiles *files, const RasterLayout *layout, Error *error)
{
    const int64_t bands = files->paths.count ? layout->bands : pictures_bands_needed(&files->pictures);
    const TempLayout waiting = {{.type = TYPE_FLOAT32}, layout->window, bands, .beside = first_output(files)};
    files->unmapped = temp_cube_open(&waiting, error);
    return files->unmapped;
}

static bool begin(Sink *sink, const RasterLayout *layout, Error *error)
{
    RasterFiles *files = (RasterFiles *)sink;
    RasterLayout located = *layout;
    files->rasters = arena_alloc(&files->arena, files->paths.count, sizeof(Raster *), error);
    if (!files->rasters || !locate(files, &located, error))
        return false;
    if (!pictures_begin(&files->pictures, &located, error))
        return false;
    if (uses_table(files) && !open_unmapped(files, layout, error))
        return false;
    for (int64_t i = 0; i < files->paths.count; i++) {
        if (!check_control_points(&located.georeference, files->paths.items[i], error))
            return false;
        files->rasters[i] = raster_open(files->paths.items[i], &located, error);
        if (!files->rasters[i])
            return false;
        warn_of_lost_place(files, &located.georeference, files->paths.items[i]);
    }
    return true;
}

static bool write_window(Sink *sink, Window window, const float *scores, Error *error)
{
    RasterFiles *files = (RasterFiles *)sink;
    if (uses_table(files))
        return temp_cube_write(files->unmapped, window, scores, error);
    for (int64_t band = 0; band < pictures_bands_needed(&files->pictures); band++)
        pictures_add(&files->pictures, band, window, scores + band * window.lines * window.samples);
    for (int64_t i = 0; i < files->paths.count; i++)
        if (!raster_write(files->rasters[i], window, scores, error))
            return false;
    return true;
}

static bool write_map(void *user, int64_t band, Window window, const float *scores, Error *error)
{
    RasterFiles *files = user;
    pictures_add(&files->pictures, band, window, scores);
    for (int64_t i = 0; i < files->paths.count; i++)
        if (!raster_write_band(files->rasters[i], band, window, scores, error))
            return false;
    return true;
}

static bool gather(RasterFiles *files, Error *error)
{
    int64_t shown;
    const Ortho ortho = {&files->glt, &files->source->cube, files->unmapped};
    if (!ortho_gather(&ortho, (MapWriter){write_map, files}, gathering_threads(files->settings), &shown,
                      error))
        return false;
    temp_cube_close(files->unmapped);
    files->unmapped = NULL;
    if (!shown)
        log_say(files->log, LEVEL_WARNING,
                "%s: the look-up table names no pixel that was chosen, so all of %s is NaN",
                files->glt.grid.path, first_output(files));
    return true;
}

static bool finish(Sink *sink, Error *error)
{
    RasterFiles *files = (RasterFiles *)sink;
    const bool gathered = !uses_table(files) || gather(files, error);
    if (!watch_conclude(files->table_watch, error) || !gathered)
        return false;
    return pictures_finish(&files->pictures, files->writing.sync, error);
}

RasterFiles raster_files(Paths paths, const Source *source, const Settings *settings, const Log *log)
{
    return (RasterFiles){.sink = {.begin = begin,
                                  .write = write_window,
                                  .finish = finish,
                                  .beside = paths.count ? paths.items[0] : NULL},
                         .paths = paths,
                         .source = source,
                         .settings = settings,
                         .log = log};
}

static bool watch_table(RasterFiles *files, Error *error)
{
    for (size_t axis = 0; axis < COUNT_OF(files->glt.sources); axis++) {
        const Cube *table = &files->glt.sources[axis]->cube;
        for (int64_t i = 0; i < table->file_count; i++)
            if (!watch_add(&files->table_watch, table->files[i], &files->arena, error))
                return false;
    }
    return true;
}

// AVIRIS ships its orthorectified cubes with the table that made them.
static bool check_not_on_the_map(RasterFiles *files, Error *error)
{
    const MapGrid *map = &files->glt.grid;
    const Cube *cube = &files->source->cube;
    MapGrid own;
    if (cube->lines != map->lines || cube->samples != map->samples ||
        !source_map_grid(files->source, &own, &files->arena, &(Error){0}))
        return true;
    // The two headers may spell or round one grid differently. Only a product may have a rough place before
    // it is orthorectified.
    const bool on_a_map = !cube->product && own.georeference.has_transform && own.georeference.wkt;
    return !(on_a_map || georeferences_equal(&own.georeference, &map->georeference)) ||
           FAIL(error, STATUS_FILE,
                "%s: is on the grid of %s already, so it is orthorectified; leave out --%s", cube->path,
                map->path, files->settings->ortho ? "ortho" : "glt");
}

bool raster_files_wanted(const RasterFiles *files)
{
    return first_output(files);
}

bool raster_files_open(RasterFiles *files, Error *error)
{
    const PictureRequest *pictures = &files->pictures.request;
    for (int64_t i = 0; i < files->paths.count; i++)
        if (!foreign_check(files->paths.items[i], files->writing, error))
            return false;
    if (!foreign_check(pictures->preview, files->writing, error))
        return false;
    if (!files->paths.count && pictures->shown == SHOWN_COMPONENTS)
        files->sink.most_bands = THUMBNAIL_BANDS;
    if (!uses_table(files)) {
        files->sink.bytes = pictures_bytes(pictures, pictures->window);
        return true;
    }
    if (!raster_files_wanted(files))
        return FAIL(error, STATUS_OPTIONS, "--%s is of no use, as no raster is written; add -o FILE.tif",
                    files->settings->ortho ? "ortho" : "glt");
    if (!glt_open(&files->glt, files->settings, &files->source->cube, error) || !watch_table(files, error) ||
        !check_not_on_the_map(files, error))
        return false;
    // The table is read once the cube's readers are closed, and takes their place.
    const int64_t bytes = ortho_bytes(&files->glt, gathering_threads(files->settings));
    files->sink.bytes = max64(0, bytes - files->source->cube.reader_bytes);
    files->sink.bytes += pictures_bytes(pictures, window_of_map(&files->glt.grid));
    return true;
}

// This is not done when the sink finishes, as most warnings are given after the last score.
static bool finish_rasters(const RasterFiles *files, Error *error)
{
    Arena arena = {0};
    RunRecord record;
    bool ok = !files->paths.count || provenance_record(files->log->provenance, &record, &arena, error);
    for (int64_t i = 0; ok && i < files->paths.count; i++)
        ok = raster_add_record(files->rasters[i], &record, error) &&
             raster_finish(files->rasters[i], files->writing.sync, error);
    arena_free(&arena);
    return ok;
}

bool raster_files_publish(const RasterFiles *files, Error *error)
{
    if (!finish_rasters(files, error))
        return false;
    for (int64_t i = 0; i < files->paths.count; i++)
        if (!raster_publish(files->rasters[i], error))
            return false;
    return pictures_publish(&files->pictures, error);
}

void raster_files_close(RasterFiles *files)
{
    for (int64_t i = 0; files->rasters && i < files->paths.count; i++)
        raster_close(files->rasters[i]);
    pictures_close(&files->pictures);
    temp_cube_close(files->unmapped);
    files->unmapped = NULL;
    glt_close(&files->glt);
    arena_free(&files->arena);
}
