#include "io/gdal/array/zarr_version.h"

#include "io/gdal/calls.h"
#include "io/gdal/remote/route.h"

enum { MAX_METADATA_BYTES = 16 << 20 };

typedef enum { NODE_NONE, NODE_PLAIN, NODE_SHARDED } ZarrNode;

// Reads the Zarr 3 metadata of the group or array in `folder`.
static ZarrNode read_node(const char *folder)
{
    GByte *text = NULL;
    VSIStatBufL info;
    char *path = CPLStrdup(CPLSPrintf("%s/zarr.json", routed(folder)));
    ZarrNode node = NODE_NONE;
    if (VSIStatL(path, &info) == 0 && VSIIngestFile(NULL, path, &text, NULL, MAX_METADATA_BYTES))
        node = strstr((const char *)text, "\"sharding_indexed\"") ? NODE_SHARDED : NODE_PLAIN;
    VSIFree(text);
    CPLFree(path);
    return node;
}

static ZarrNode read_store(const char *folder)
{
    ZarrNode store = read_node(folder);
    char **names = store == NODE_PLAIN ? VSIReadDir(routed(folder)) : NULL;
    for (char **name = names; name && *name && store != NODE_SHARDED; name++)
        if (**name != '.' && read_node(CPLSPrintf("%s/%s", folder, *name)) == NODE_SHARDED)
            store = NODE_SHARDED;
    CSLDestroy(names);
    return store;
}

bool zarr_check_version(const char *folder, Error *error)
{
    static const struct {
        const char *format;
        int minor_version; // of GDAL 3
    } needs[] = {[NODE_PLAIN] = {"Zarr 3", 8}, [NODE_SHARDED] = {"Zarr 3 with shards", 13}};
    Trap trap;
    trap_begin(&trap);
    const ZarrNode store = read_store(folder);
    const bool readable = gdal_is_at_least(3, needs[store].minor_version);
    if (!readable)
        error_set(error, STATUS_FILE,
                  "%s: is %s, which needs GDAL 3.%d or later, and this is %s; build hsicov with a newer one, "
                  "or save the store with zarr_format=2",
                  folder, needs[store].format, needs[store].minor_version, GDALVersionInfo("RELEASE_NAME"));
    trap_end(&trap);
    return readable;
}

bool zarr_is_sharded(const char *folder)
{
    return read_node(folder) == NODE_SHARDED;
}
