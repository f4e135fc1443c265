#include "io/gdal/raster/storage.h"

#include "base/hash.h"
#include "base/paths.h"
#include "io/gdal/array/netcdf_classic.h"
#include "io/gdal/hdf5/gaps.h"
#include "io/gdal/raster/mask_reader.h"
#include "io/gdal/raster/pcidsk_size.h"
#include "io/gdal/remote/file_system.h"
#include "io/gdal/tiff/chunks.h"

#include <cpl_hash_set.h>
#include <cpl_minixml.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>

enum {
    MAX_NESTING = 16,
    POOLED_DATASETS = 100, // GDAL keeps no more members open
    DATASET_BYTES = 256 * 1024,
};

typedef struct {
    FileSource *opened;
    Paths files;
    RasterStorage *storage;
    CPLHashSet *listed, *visited;
    int64_t lines, samples; // of the whole
    int64_t largest_driver_bytes;
    int depth;
    Placement placement; // of the dataset at hand
    Error *error;
} Inspection;

static bool inspect_dataset(Inspection *inspection, GDALDatasetH dataset, const char *path);

static bool is_new(CPLHashSet *set, const char *text)
{
    return !CPLHashSetLookup(set, text) && CPLHashSetInsert(set, CPLStrdup(text));
}

static void list_file(Inspection *inspection, const char *path)
{
    Arena *arena = &inspection->opened->arena;
    if (is_new(inspection->listed, path))
        paths_add(&inspection->files, arena_format(arena, inspection->error, "%s", path), arena,
                  inspection->error);
}

// GDAL leaves sidecars out of a VRT's list of files, and passes over one that it may not read.
static void list_sidecars(Inspection *inspection, const char *path)
{
    static const char *const endings[] = {".msk", ".aux.xml"};
    FileFacts facts;
    for (size_t i = 0; i < COUNT_OF(endings) && !file_is_virtual(path); i++) {
        const char *sidecar = CPLSPrintf("%s%s", path, endings[i]);
        if (file_exists(sidecar, &facts) && file_read_once(sidecar, 0, 0, NULL, inspection->error))
            list_file(inspection, sidecar);
    }
}

// GDAL takes a sidecar that it cannot parse for none. A name cannot follow the query of a URL.
static bool check_sidecars(GDALDatasetH dataset, const char *path, Error *error)
{
    const char *name = GDALGetDescription(dataset);
    VSIStatBufL facts;
    if (strchr(name, '?') || !GDALGetRasterCount(dataset))
        return true;
    const char *damaged = NULL;
    if (VSIStatL(CPLSPrintf("%s.aux.xml", name), &facts) == 0) {
        CPLXMLNode *tree = CPLParseXMLFile(CPLSPrintf("%s.aux.xml", name));
        damaged = tree && CPLGetXMLNode(tree, "=PAMDataset") ? NULL : ".aux.xml";
        CPLDestroyXMLNode(tree);
    }
    bool masked = false;
    const bool has_file = VSIStatL(CPLSPrintf("%s.msk", name), &facts) == 0;
    for (int band = 1; has_file && band <= GDALGetRasterCount(dataset); band++)
        masked |= has_gdal_mask(GDALGetRasterBand(dataset, band));
    damaged = has_file && !masked ? ".msk" : damaged;
    return !damaged || FAIL(error, STATUS_FILE, "%s%s: is damaged; restore it, or remove it", path, damaged);
}

static int64_t envi_item(GDALDatasetH dataset, const char *key)
{
    const char *text = GDALGetMetadataItem(dataset, key, "ENVI");
    return text ? CPLAtoGIntBig(text) : 0;
}

static bool reads_alike(GDALDatasetH dataset, const Cube *cube, const RawLayout *layout)
{
    static const char *const interleaves[] = {"BAND", "LINE", "PIXEL"};
    if (cube->bands > 1 && !EQUAL(structure_item(dataset, "INTERLEAVE"), interleaves[cube->interleave]))
        return false;
    if (layout->compressed || layout->offset > INT_MAX ||
        layout->offset != envi_item(dataset, "header_offset"))
        return false;
    return dataset_has_shape(dataset, cube) && layout->big_endian == (envi_item(dataset, "byte_order") == 1);
}

// GDAL reads a short ENVI file as zeros, and drops the keys of an untidy header.
static bool check_envi(Inspection *inspection, GDALDatasetH dataset, const char *path)
{
    Source *source = inspection->opened->open_member(path, NULL, inspection->error);
    if (!source)
        return false;
    const RawLayout *layout = ((const FileSource *)source)->raw;
    GDALDataType transfer = GDALGetRasterDataType(GDALGetRasterBand(dataset, 1));
    SampleType type = TYPE_UINT8;
    const bool typed = type_from_gdal(&transfer, &type, path, inspection->error) && type == source->cube.type;
    const bool agrees = typed && layout && reads_alike(dataset, &source->cube, layout);
    source->close(source);
    return agrees ||
           FAIL(inspection->error, STATUS_FILE,
                "%s: is compressed, or has a header that GDAL misreads; name it in place of the VRT", path);
}

// GDAL's rasters take an array's first axis for the bands, whatever it is called.
static bool check_band_axis(Inspection *inspection, GDALDatasetH dataset, const char *path, const char *file,
                            const char *variable)
{
    const SourceHints hints = {.variable = variable, .as_stored = true};
    Source *source = inspection->opened->open_member(file, &hints, &(Error){0});
    if (!source)
        return true; // the file does not say which axis it is
    const bool misread =
        source->cube.interleave != INTERLEAVE_BSQ && source->cube.lines == GDALGetRasterCount(dataset);
    source->close(source);
    return !misread ||
           FAIL(inspection->error, STATUS_FILE,
                "%s: GDAL takes this array's lines for bands; name %s in place of the VRT", path, file);
}

static void add_chunks(Inspection *inspection, int64_t lines, int64_t samples, int64_t pixel_bytes,
                       int64_t driver_bytes)
{
    RasterStorage *storage = inspection->storage;
    storage->misaligned |=
        storage->chunk_lines && (lines != storage->chunk_lines || samples != storage->chunk_samples);
    storage->chunk_lines = max64(storage->chunk_lines, lines);
    storage->chunk_samples = max64(storage->chunk_samples, samples);
    // Members of the whole's size are stacked; smaller ones lie side by side.
    storage->pixel_bytes =
        storage->misaligned ? max64(storage->pixel_bytes, pixel_bytes) : storage->pixel_bytes + pixel_bytes;
    storage->driver_bytes += driver_bytes;
    inspection->largest_driver_bytes = max64(inspection->largest_driver_bytes, driver_bytes);
}

// For these, GDAL starts again at the first line whenever it is asked for a line that it has passed.
static bool decodes_in_order(GDALDatasetH dataset)
{
    const char *driver = dataset_driver(dataset);
    if (EQUAL(driver, "GTiff") && *structure_item(dataset, "COMPRESSION"))
        return tiff_stored_lines(dataset, without_prefix(GDALGetDescription(dataset))) > 1;
    return EQUAL(driver, "PNG") || EQUAL(driver, "JPEG") || EQUAL(driver, "BIGGIF");
}

static void add_leaf(Inspection *inspection, GDALDatasetH dataset)
{
    GDALRasterBandH band = GDALGetRasterBand(dataset, 1);
    int samples = 1, lines = 1;
    GDALGetBlockSize(band, &samples, &lines);
    const int64_t bands = GDALGetRasterCount(dataset),
                  size = GDALGetDataTypeSizeBytes(GDALGetRasterDataType(band));
    const bool is_tiff_by_band =
        EQUAL(dataset_driver(dataset), "GTiff") && EQUAL(structure_item(dataset, "INTERLEAVE"), "BAND");
    const bool by_band = bands == 1 || is_tiff_by_band;
    const int64_t chunks =
        divide_up(GDALGetRasterYSize(dataset), lines) * divide_up(GDALGetRasterXSize(dataset), samples);
    // The driver holds one chunk as stored and one decoded, and the offset and size of every chunk.
    const double held = 2.0 * lines * samples * (double)(by_band ? size : size * bands) +
                        16.0 * (double)chunks * (double)(by_band ? bands : 1);
    const bool whole = GDALGetRasterYSize(dataset) == inspection->lines &&
                       GDALGetRasterXSize(dataset) == inspection->samples;
    inspection->storage->misaligned |= !whole;
    add_chunks(inspection, lines, samples, size * bands,
               (int64_t)fmin(held, 0x1p46) + bands * BAND_BYTES + DATASET_BYTES);
    inspection->storage->by_band = by_band && inspection->depth == 0;
    inspection->storage->in_order |= whole && lines == 1 && decodes_in_order(dataset);
}

static bool inspect_raw_band(Inspection *inspection, GDALDatasetH vrt, const CPLXMLNode *band,
                             const char *path)
{
    const int64_t size =
        GDALGetDataTypeSizeBytes(GDALGetDataTypeByName(CPLGetXMLValue(band, "dataType", "Byte")));
    const int64_t lines = GDALGetRasterYSize(vrt), samples = GDALGetRasterXSize(vrt);
    const int64_t pixel_step = CPLAtoGIntBig(CPLGetXMLValue(band, "PixelOffset", "0"));
    const int64_t line_step = CPLAtoGIntBig(CPLGetXMLValue(band, "LineOffset", "0"));
    const long double end =
        CPLAtoGIntBig(CPLGetXMLValue(band, "ImageOffset", "0")) +
        (long double)(max64(0, (lines - 1) * line_step) + max64(0, (samples - 1) * pixel_step) + size);
    FileFacts facts;
    if (!file_require(path, &facts, inspection->error))
        return false;
    list_file(inspection, path);
    inspection->storage->raw_bands = true;
    add_chunks(inspection, 1, samples, size, samples * max64(pixel_step, -pixel_step));
    return end <= facts.size ||
           FAIL(inspection->error, STATUS_FILE,
                "%s: has %" PRId64 " bytes, but %s describes %.0Lf; copy the file again, or correct the VRT",
                path, facts.size, without_prefix(GDALGetDescription(vrt)), end);
}

static bool inspect_member(Inspection *inspection, const char *path)
{
    const Placement place = inspection->placement;
    const uint64_t windows =
        hash_bytes(hash_bytes(HASH_START, &place.own, sizeof place.own), &place.shown, sizeof place.shown);
    if (!is_new(inspection->visited, CPLSPrintf("%" PRIx64 " %s", windows, path)))
        return true;
    if (inspection->depth == MAX_NESTING)
        return FAIL(inspection->error, STATUS_FILE, "%s: lies over %d VRTs deep; flatten them", path,
                    MAX_NESTING);
    Trap trap;
    trap_begin(&trap);
    GDALDatasetH dataset = dataset_open(path, DRIVERS_RASTER, NULL);
    inspection->depth++;
    const bool ok =
        dataset && GDALGetRasterCount(dataset)
            ? inspect_dataset(inspection, dataset, path)
            : trap_report(&trap, path, "is named in a VRT, but cannot be opened", inspection->error);
    inspection->depth--;
    GDALClose(dataset);
    trap_end(&trap);
    return ok;
}

static double coordinate(const CPLXMLNode *rectangle, const char *name)
{
    return fmax(fmin(CPLAtof(CPLGetXMLValue(rectangle, name, "0")), MAX_SIDE), -MAX_SIDE);
}

static Window window_around(const CPLXMLNode *rectangle)
{
    const double top = coordinate(rectangle, "yOff"), left = coordinate(rectangle, "xOff");
    const double bottom = ceil(top + coordinate(rectangle, "ySize")),
                 right = ceil(left + coordinate(rectangle, "xSize"));
    return (Window){(int64_t)floor(top), (int64_t)(bottom - floor(top)), (int64_t)floor(left),
                    (int64_t)(right - floor(left))};
}

// A member of a nested VRT may appear anywhere in that VRT's part of the cube.
static bool inspect_source(Inspection *inspection, CPLXMLNode *source, const char *path)
{
    const CPLXMLNode *from = CPLGetXMLNode(source, "SrcRect"), *to = CPLGetXMLNode(source, "DstRect");
    const Placement outer = inspection->placement;
    const bool linear = from && to && inspection->depth == 0;
    inspection->placement = (Placement){from ? window_around(from) : (Window){0, MAX_SIDE, 0, MAX_SIDE},
                                        linear ? window_around(to) : outer.shown, linear};
    const bool ok = inspect_member(inspection, path);
    inspection->placement = outer;
    return ok;
}

static bool inspect_nodes(Inspection *inspection, GDALDatasetH vrt, CPLXMLNode *parent)
{
    bool ok = true;
    for (CPLXMLNode *node = parent->psChild; ok && node; node = node->psNext) {
        if (node->eType != CXT_Element || EQUAL(node->pszValue, "Overview"))
            continue;
        if (EQUAL(node->pszValue, "SrcRect") || EQUAL(node->pszValue, "DstRect"))
            inspection->storage->misaligned |= CPLAtof(CPLGetXMLValue(node, "xOff", "0")) != 0 ||
                                               CPLAtof(CPLGetXMLValue(node, "yOff", "0")) != 0;
        if (!EQUAL(node->pszValue, "SourceFilename") && !EQUAL(node->pszValue, "SourceDataset")) {
            ok = inspect_nodes(inspection, vrt, node);
            continue;
        }
        const char *name = CPLGetXMLValue(node, "", "");
        char *path = NULL;
        if (CPLTestBool(CPLGetXMLValue(node, "relativeToVRT", "0"))) {
            // In DRIVER:"FILE":ARRAY, only FILE is relative.
            const char *quote = strstr(name, ":\""), *file = quote ? quote + 2 : name;
            const char *whole = CPLProjectRelativeFilename(CPLGetPath(GDALGetDescription(vrt)), file);
            path = CPLStrdup(CPLSPrintf("%.*s%s", (int)(file - name), name, whole));
        } else {
            path = CPLStrdup(name);
        }
        const bool unrouted = !strstr(path, REMOTE_PREFIX);
        strip_prefixes(path);
        if (unrouted && (is_remote(path) || path_is_url(path)))
            ok = FAIL(inspection->error, STATUS_FILE, "%s: has remote members, so its name must end in .vrt",
                      without_prefix(GDALGetDescription(vrt)));
        else if (EQUAL(CPLGetXMLValue(parent, "subClass", ""), "VRTRawRasterBand"))
            ok = inspect_raw_band(inspection, vrt, parent, path);
        else
            ok = inspect_source(inspection, parent, path);
        CPLFree(path);
    }
    return ok;
}

static bool inspect_vrt(Inspection *inspection, GDALDatasetH vrt, const char *path)
{
    CSLConstList text = (CSLConstList)GDALGetMetadata(vrt, "xml:VRT");
    CPLXMLNode *root = text && text[0] ? CPLParseXMLString(text[0]) : NULL;
    if (!root)
        return FAIL(inspection->error, STATUS_FILE, "%s: GDAL cannot list the VRT's members", path);
    list_file(inspection, path);
    const bool ok = inspect_nodes(inspection, vrt, root);
    CPLDestroyXMLNode(root);
    list_sidecars(inspection, path);
    return ok;
}

// `file` is the first of the dataset's, or NULL.
static bool check_leaf(Inspection *inspection, GDALDatasetH dataset, const char *path, const char *file)
{
    const char *driver = dataset_driver(dataset);
    if (EQUAL(driver, "ENVI"))
        return check_envi(inspection, dataset, path);
    if (EQUAL(driver, "PCIDSK"))
        return pcidsk_check_size(path, inspection->error);
    if (!file || !(EQUAL(driver, "netCDF") || EQUAL(driver, "HDF5Image")))
        return checksums_add(&inspection->storage->checksums, dataset, inspection->placement,
                             &inspection->opened->arena, inspection->error);
    inspection->storage->arrays = true;
    // The path is DRIVER:"FILE":ARRAY, or else that of a file with one array.
    const char *variable = strcmp(path, file) != 0 ? strrchr(path, ':') : NULL;
    variable = variable ? variable + strspn(variable, ":/") : NULL;
    if (!netcdf_check_size(file, inspection->error) ||
        !hdf5_check_member(file, variable, &inspection->storage->unwritten_chunks, inspection->error))
        return false;
    return GDALGetRasterCount(dataset) == 1 || check_band_axis(inspection, dataset, path, file, variable);
}

static bool inspect_dataset(Inspection *inspection, GDALDatasetH dataset, const char *path)
{
    if (EQUAL(dataset_driver(dataset), "VRT"))
        return inspect_vrt(inspection, dataset, path);
    // For a TIFF's list GDAL tries some thirty names, each with a request, and remote files are not watched.
    const bool listless = is_remote(path) && EQUAL(dataset_driver(dataset), "GTiff");
    char **files = listless ? CSLAddString(NULL, path) : GDALGetFileList(dataset);
    for (char **file = files; file && *file; file++) {
        strip_prefixes(*file);
        list_file(inspection, *file);
    }
    list_sidecars(inspection, path);
    add_leaf(inspection, dataset);
    const bool ok = check_sidecars(dataset, path, inspection->error) &&
                    check_leaf(inspection, dataset, path, files ? *files : NULL);
    CSLDestroy(files);
    return ok;
}

bool storage_inspect(FileSource *opened, GDALDatasetH dataset, RasterStorage *storage, Error *error)
{
    const char *path = opened->source.cube.path;
    *storage = (RasterStorage){0};
    Inspection inspection = {.opened = opened,
                             .storage = storage,
                             .listed = CPLHashSetNew(CPLHashSetHashStr, CPLHashSetEqualStr, VSIFree),
                             .visited = CPLHashSetNew(CPLHashSetHashStr, CPLHashSetEqualStr, VSIFree),
                             .lines = GDALGetRasterYSize(dataset),
                             .samples = GDALGetRasterXSize(dataset),
                             .error = error};
    const Window whole = {0, inspection.lines, 0, inspection.samples};
    inspection.placement = (Placement){whole, whole, true};
    list_file(&inspection, path);
    const bool ok = inspect_dataset(&inspection, dataset, path);
    if (!storage->raw_bands)
        storage->driver_bytes =
            min64(storage->driver_bytes, POOLED_DATASETS * inspection.largest_driver_bytes);
    CPLHashSetDestroy(inspection.listed);
    CPLHashSetDestroy(inspection.visited);
    opened->source.cube.files = inspection.files.items;
    opened->source.cube.file_count = inspection.files.count;
    return ok && error->status == STATUS_OK;
}
