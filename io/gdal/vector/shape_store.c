#include "io/gdal/vector/shape_store.h"

#include "io/common/file.h"
#include "io/common/temporary.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    OGREnvelope envelope;
    double value;
    int64_t offset; // of the shape's WKB
    size_t size;
} Entry;

OGREnvelope box_union(OGREnvelope a, OGREnvelope b)
{
    return (OGREnvelope){fmin(a.MinX, b.MinX), fmax(a.MaxX, b.MaxX), fmin(a.MinY, b.MinY),
                         fmax(a.MaxY, b.MaxY)};
}

bool boxes_overlap(OGREnvelope a, OGREnvelope b)
{
    return a.MinX <= b.MaxX && b.MinX <= a.MaxX && a.MinY <= b.MaxY && b.MinY <= a.MaxY;
}

static bool disk_failed(const ShapeStore *store, Error *error)
{
    return FAIL(error, STATUS_FILE, "%s: cannot keep its shapes in %s: %s; set TMPDIR to a folder with room",
                store->path, temporary_folder(), strerror(errno));
}

static FILE *open_stream(void)
{
    const int descriptor = temporary_open();
    FILE *stream = descriptor >= 0 ? fdopen(descriptor, "w+") : NULL;
    if (!stream && descriptor >= 0)
        close(descriptor);
    return stream;
}

bool shape_store_open(ShapeStore *store, const char *path, Error *error)
{
    *store = (ShapeStore){path, open_stream(), open_stream(), .extent = EMPTY_BOX};
    return (store->index && store->geometries) || disk_failed(store, error);
}

void shape_store_close(const ShapeStore *store)
{
    if (store->index)
        fclose(store->index);
    if (store->geometries)
        fclose(store->geometries);
}

bool shape_store_add(ShapeStore *store, OGRGeometryH shape, double value, Error *error)
{
    Entry entry = {.value = value, .offset = store->geometry_bytes, .size = OGR_G_WkbSizeEx(shape)};
    OGR_G_GetEnvelope(shape, &entry.envelope);
    store->extent = box_union(store->extent, entry.envelope);
    store->geometry_bytes += (int64_t)entry.size;
    unsigned char *wkb = reader_alloc(entry.size, store->path, error);
    bool ok = wkb && OGR_G_ExportToIsoWkb(shape, wkbNDR, wkb) == OGRERR_NONE;
    if (ok &&
        !(fwrite(wkb, entry.size, 1, store->geometries) && fwrite(&entry, sizeof entry, 1, store->index)))
        ok = disk_failed(store, error);
    free(wkb);
    return ok;
}

static OGRGeometryH load_shape(const ShapeStore *store, const Entry *entry, Error *error)
{
    unsigned char *wkb = reader_alloc(entry->size, store->path, error);
    if (!wkb)
        return NULL;
    // A seek costs a call to the system, even where it does not move.
    FILE *file = store->geometries;
    const bool placed = ftello(file) == entry->offset || fseeko(file, entry->offset, SEEK_SET) == 0;
    OGRGeometryH shape = NULL;
    if (placed && fread(wkb, entry->size, 1, file))
        OGR_G_CreateFromWkbEx(wkb, NULL, &shape, entry->size);
    else
        disk_failed(store, error);
    free(wkb);
    return shape;
}

bool shape_store_visit(const ShapeStore *store, OGREnvelope box, ShapeVisitor *visit, void *user,
                       Error *error)
{
    if (!boxes_overlap(store->extent, box))
        return true;
    // Seeking also writes out the last shapes that were added.
    if (fseeko(store->index, 0, SEEK_SET) != 0 || fseeko(store->geometries, 0, SEEK_SET) != 0)
        return disk_failed(store, error);
    for (Entry entry; fread(&entry, sizeof entry, 1, store->index);) {
        if (!boxes_overlap(entry.envelope, box))
            continue;
        OGRGeometryH shape = load_shape(store, &entry, error);
        if (!shape || !visit(user, shape, entry.value))
            return false;
    }
    return !ferror(store->index) || disk_failed(store, error);
}
