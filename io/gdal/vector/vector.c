// Presents a vector file as a raster of one band on a given grid. Its features are read and checked once, as
// it is opened, and each window is rasterised as it is read.
#include "base/paths.h"
#include "io/common/metadata.h"
#include "io/gdal/array/candidates.h"
#include "io/gdal/calls.h"
#include "io/gdal/entries.h"
#include "io/gdal/vector/geojson.h"
#include "io/gdal/vector/rasterise.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define DATASET_BYTES (8 * MIB)
#define WINDOW_BYTES (16 * MIB) // more than it takes to lay any mask on a cube

enum {
    SHAPE_COPIES = 5, // of a shape's WKB, in GDAL's buffers and ours
    KML_COPIES = 8,   // of the file, which GDAL parses whole
};

// The source has one reader, as the position in the file of shapes is shared.
typedef struct {
    Source source;
    Reader reader;
    Arena arena;
    Rasteriser rasteriser;
    bool drawn_classes[MAX_MAP_LABEL + 1];

    // These serve only while the file is being opened.
    GDALDatasetH dataset;
    OGRLayerH layer;
    int field;          // holds each feature's value; -1 gives them all the value 1
    const char **names; // of the labels, in rising order, where the field holds words
    bool has_lines;
    int64_t budget;  // 0 for none
    int64_t largest; // what the largest shape takes
} Vector;

static bool read_window(Reader *reader, Window window, void *values, Error *error)
{
    const Vector *vector = (const Vector *)((char *)reader - offsetof(Vector, reader));
    Trap trap;
    trap_begin(&trap);
    const bool ok = rasteriser_burn(&vector->rasteriser, window, vector->source.cube.type, values, error);
    return trap_conclude(&trap, ok, vector->source.cube.path, CANNOT_RASTERISE, error);
}

static void close_reader(Reader *reader)
{
    (void)reader;
}

static Reader *open_reader(const Source *source, const int64_t *bands, int64_t band_count, Error *error)
{
    (void)bands;
    (void)band_count;
    (void)error;
    return &((Vector *)source)->reader;
}

static void close_source(Source *source)
{
    Vector *vector = (Vector *)source;
    shape_store_close(&vector->rasteriser.shapes);
    arena_free(&vector->arena);
}

// Takes the layer's name, if there is one, off the front of `*name`. A layer without geometry is a table.
static bool choose_layer(Vector *vector, const char **name, Error *error)
{
    const size_t length = *name ? strcspn(*name, "#") : 0;
    char list[MESSAGE_BYTES / 4] = "";
    int count = 0;
    OGRLayerH named = NULL;
    for (int i = 0; i < GDALDatasetGetLayerCount(vector->dataset); i++) {
        OGRLayerH layer = GDALDatasetGetLayer(vector->dataset, i);
        if (OGR_L_GetGeomType(layer) == wkbNone)
            continue;
        const char *own = OGR_L_GetName(layer);
        if (length && strlen(own) == length && strncmp(own, *name, length) == 0)
            named = layer;
        vector->layer = layer;
        list_append(list, sizeof list, own);
        count++;
    }
    // The only layer is usually named after the file, and a field may be too.
    if (count == 1 && *name && OGR_L_FindFieldIndex(vector->layer, *name, true) >= 0)
        return true;
    if (named) {
        vector->layer = named;
        *name = (*name)[length] ? *name + length + 1 : NULL;
        return true;
    }
    if (count == 0)
        return FAIL(error, STATUS_FILE, "%s: has no features with a geometry", vector->source.cube.path);
    return count == 1 ||
           FAIL(error, STATUS_FILE, "%s: has the layers %s; name one, as FILE#LAYER or FILE#LAYER#FIELD",
                vector->source.cube.path, list);
}

static bool choose_field(Vector *vector, const char *name, bool needed, Error *error)
{
    OGRFeatureDefnH fields = OGR_L_GetLayerDefn(vector->layer);
    vector->field = name ? OGR_FD_GetFieldIndex(fields, name) : -1;
    if (name ? vector->field >= 0 : !needed)
        return true;
    char list[MESSAGE_BYTES / 4] = "";
    for (int i = 0; i < OGR_FD_GetFieldCount(fields); i++)
        list_append(list, sizeof list, OGR_Fld_GetNameRef(OGR_FD_GetFieldDefn(fields, i)));
    const char *path = vector->source.cube.path, *choices = *list ? list : "none";
    if (name)
        return FAIL(error, STATUS_FILE, "%s: has no field %s; its fields are: %s", path, name, choices);
    return FAIL(error, STATUS_FILE, "%s: name the field with the labels, as FILE#FIELD; its fields are: %s",
                path, choices);
}

// GDAL would mark the wrong pixels for a vertex that is NaN, and would mark only the outline of an area that
// is drawn as a line.
static bool check_shape(const char *path, OGRGeometryH geometry, bool in_area, Error *error)
{
    for (int i = 0; i < OGR_G_GetGeometryCount(geometry); i++)
        if (!check_shape(path, OGR_G_GetGeometryRef(geometry, i),
                         in_area || OGR_G_GetDimension(geometry) == 2, error))
            return false;
    const int count =
        OGR_G_GetGeometryCount(geometry) || OGR_G_IsEmpty(geometry) ? 0 : OGR_G_GetPointCount(geometry);
    for (int i = 0; i < count; i++)
        if (!isfinite(OGR_G_GetX(geometry, i) + OGR_G_GetY(geometry, i)))
            return FAIL(error, STATUS_FILE,
                        "%s: a vertex has a coordinate that is not a number; mend or remove its feature",
                        path);
    if (in_area || count < 4 || OGR_G_GetX(geometry, 0) != OGR_G_GetX(geometry, count - 1) ||
        OGR_G_GetY(geometry, 0) != OGR_G_GetY(geometry, count - 1))
        return true;
    return FAIL(error, STATUS_FILE,
                "%s: has a closed line, which would mark its outline and not the pixels inside; make it an "
                "area with ogr2ogr -nlt POLYGON",
                path);
}

static const char *label_text(const Vector *vector, OGRFeatureH feature)
{
    const bool is_set = vector->field >= 0 && OGR_F_IsFieldSetAndNotNull(feature, vector->field);
    return is_set ? OGR_F_GetFieldAsString(feature, vector->field) : "";
}

static bool is_word(const char *text)
{
    return *text && CPLGetValueType(text) == CPL_VALUE_STRING;
}

// Returns the number of the sorted names that come before this one.
static int64_t place_of_name(const char *const *names, int64_t count, const char *name)
{
    int64_t low = 0;
    while (low < count) {
        const int64_t middle = (low + count) / 2;
        if (strcmp(names[middle], name) < 0)
            low = middle + 1;
        else
            count = middle;
    }
    return low;
}

static bool note_name(Vector *vector, const char *name, int64_t *count, Error *error)
{
    const int64_t place = place_of_name(vector->names, *count, name);
    if (!*name || *count > MAX_MAP_LABEL || (place < *count && strcmp(vector->names[place], name) == 0))
        return true;
    memmove(vector->names + place + 1, vector->names + place, (size_t)((*count)++ - place) * sizeof(char *));
    vector->names[place] = arena_copy(&vector->arena, name, (int64_t)strlen(name) + 1, 1, error);
    return vector->names[place];
}

// If any value of the field is a word, all its values are names. They are numbered in their sorted order over
// the whole file, so that a name has the same label in every cube.
static bool find_names(Vector *vector, Error *error)
{
    const OGRFieldType type =
        OGR_Fld_GetType(OGR_FD_GetFieldDefn(OGR_L_GetLayerDefn(vector->layer), vector->field));
    if (type != OFTString)
        return true;
    vector->names = arena_alloc(&vector->arena, MAX_MAP_LABEL + 1, sizeof *vector->names, error);
    int64_t count = 0;
    bool has_words = false;
    OGR_L_ResetReading(vector->layer);
    for (OGRFeatureH feature; !error->status && (feature = OGR_L_GetNextFeature(vector->layer));) {
        has_words |= is_word(label_text(vector, feature));
        note_name(vector, label_text(vector, feature), &count, error);
        OGR_F_Destroy(feature);
    }
    vector->source.cube.class_names = (ClassNames){vector->names, has_words ? count : 0};
    if (has_words && count > MAX_MAP_LABEL)
        return FAIL(error, STATUS_FILE,
                    "%s: has more names than the limit of %d; give a field of class numbers",
                    vector->source.cube.path, MAX_MAP_LABEL);
    return !error->status;
}

static double value_of(const Vector *vector, OGRFeatureH feature)
{
    const ClassNames names = vector->source.cube.class_names;
    if (!names.count)
        return vector->field < 0 ? 1 : OGR_F_GetFieldAsDouble(feature, vector->field);
    const char *name = label_text(vector, feature);
    return *name ? (double)place_of_name(names.items, names.count, name) + 1 : 0;
}

// GDAL would take a word for 0.
static bool check_label(const Vector *vector, OGRFeatureH feature, Error *error)
{
    const int field = vector->field;
    const char *text = label_text(vector, feature);
    return vector->source.cube.class_names.count || !is_word(text) ||
           FAIL(error, STATUS_FILE, "%s: the field %s holds \"%.80s\"; give a field of class numbers",
                vector->source.cube.path, OGR_Fld_GetNameRef(OGR_F_GetFieldDefnRef(feature, field)), text);
}

// GeoJSON with no coordinate system is in degrees by its standard, but is often written in metres.
static bool check_units(const Vector *vector, OGRGeometryH geometry, Error *error)
{
    OGREnvelope extent;
    OGR_G_GetEnvelope(geometry, &extent);
    if (!vector->rasteriser.in_degrees || !vector->rasteriser.grid.georeference.wkt ||
        fmax(extent.MaxY, -extent.MinY) <= 360)
        return true;
    return FAIL(error, STATUS_FILE,
                "%s: its coordinate system is in degrees, but its coordinates are not; name the right one "
                "with ogr2ogr -a_srs",
                vector->source.cube.path);
}

static bool check_budget(const Vector *vector, int64_t bytes, Error *error)
{
    if (!vector->budget || bytes <= max64(vector->budget - WINDOW_BYTES, DATASET_BYTES))
        return true;
    return FAIL(error, STATUS_OPTIONS,
                "%s: GDAL holds too many of its vertices at once for ⟦--memory⟧; the minimum is %" PRId64
                "M, or cut its shapes up, or convert it to a GeoPackage with ogr2ogr",
                vector->source.cube.path, divide_up(bytes + WINDOW_BYTES, MIB));
}

// GDAL parses a text format as it opens it, so what that takes has to be known before.
static bool inspect_text(const Vector *vector, Error *error)
{
    const char *path = vector->source.cube.path;
    FileFacts facts;
    int64_t bytes = 0;
    if (has_extension(path, ".kml") && file_exists(path, &facts))
        bytes = KML_COPIES * facts.size;
    if ((has_extension(path, ".geojson") || has_extension(path, ".json")) &&
        !geojson_inspect(path, &bytes, error))
        return false;
    // GDAL's own limit of 200 MB would refuse a coastline, whatever the budget.
    CPLSetThreadLocalConfigOption("OGR_GEOJSON_MAX_OBJ_SIZE", "0");
    return check_budget(vector, bytes, error);
}

static bool take_feature(Vector *vector, OGRFeatureH feature, Error *error)
{
    const double value = value_of(vector, feature);
    if (value >= 1 && value <= MAX_MAP_LABEL && value == floor(value))
        vector->drawn_classes[(int)value] = true;
    OGRGeometryH geometry = OGR_F_GetGeometryRef(feature);
    if (!geometry || OGR_G_IsEmpty(geometry))
        return check_label(vector, feature, error);
    if (!check_shape(vector->source.cube.path, geometry, false, error) ||
        !check_label(vector, feature, error) || !check_units(vector, geometry, error))
        return false;
    vector->largest = max64(vector->largest, SHAPE_COPIES * (int64_t)OGR_G_WkbSizeEx(geometry));
    // The rest are only measured, so that the refusal names a budget that is enough for them all.
    if (!check_budget(vector, vector->largest, &(Error){0}))
        return true;
    vector->has_lines |= OGR_G_GetDimension(geometry) == 1;
    return rasteriser_add(&vector->rasteriser, geometry, value, error);
}

static bool take_features(Vector *vector, Error *error)
{
    bool ok = true;
    OGR_L_ResetReading(vector->layer);
    while (ok) {
        OGRFeatureH feature = OGR_L_GetNextFeature(vector->layer);
        if (!feature)
            break;
        ok = take_feature(vector, feature, error);
        OGR_F_Destroy(feature);
    }
    return ok && check_budget(vector, vector->largest, error);
}

static bool describe(Vector *vector, Error *error)
{
    Cube *cube = &vector->source.cube;
    cube->format = dataset_driver(vector->dataset);
    cube->type = vector->field < 0 ? TYPE_UINT8 : TYPE_FLOAT64;
    cube->drawn_classes = vector->drawn_classes;
    char **files = GDALGetFileList(vector->dataset);
    for (char **file = files; file && *file; file++)
        add_file(cube, *file, &vector->arena, error);
    CSLDestroy(files);
    if (error->status || !vector->has_lines)
        return !error->status;
    const char *warning =
        arena_format(&vector->arena, error,
                     "%s: has lines, which mark the pixels along them and not those inside", cube->path);
    return add_warning(cube, warning, &vector->arena, error);
}

static bool read_file(Vector *vector, const char *name, bool labels, const MapGrid *grid, Error *error)
{
    const char *path = vector->source.cube.path;
    if (!choose_layer(vector, &name, error) || !choose_field(vector, name, labels, error))
        return false;
    if (labels && !find_names(vector, error))
        return false;
    OGRSpatialReferenceH system = OGR_L_GetSpatialRef(vector->layer);
    return rasteriser_open(&vector->rasteriser, path, grid, system, &vector->arena, error) &&
           take_features(vector, error) && describe(vector, error);
}

Source *open_vector(const char *path, const char *name, bool labels, const MapGrid *grid, int64_t budget,
                    Error *error)
{
    Arena arena = {0};
    Vector *vector = arena_alloc(&arena, 1, sizeof *vector, error);
    if (!vector)
        return NULL;
    const Cube cube = {.path = path,
                       .lines = grid->lines,
                       .samples = grid->samples,
                       .bands = 1,
                       .chunk_lines = 1,
                       .chunk_samples = 1,
                       .sequential = true,
                       .reader_bytes = DATASET_BYTES,
                       .window_copies = 1};
    vector->source = (Source){.cube = cube, .open_reader = open_reader, .close = close_source};
    vector->reader = (Reader){.read = read_window, .close = close_reader};
    vector->arena = arena;
    vector->budget = budget;
    Trap trap;
    trap_begin(&trap);
    vector->dataset = inspect_text(vector, error) ? dataset_open(path, DRIVERS_VECTOR, NULL) : NULL;
    const bool ok = vector->dataset && read_file(vector, name, labels, grid, error);
    GDALClose(vector->dataset);
    if (trap_conclude(&trap, ok, path, "GDAL cannot read it as a vector file", error))
        return &vector->source;
    close_source(&vector->source);
    return NULL;
}
