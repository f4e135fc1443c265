#include "io/gdal/remote/route.h"

#include "base/numbers.h"
#include "base/paths.h"
#include "io/common/file.h"
#include "io/gdal/remote/ledger.h"

#include <cpl_conv.h>
#include <cpl_minixml.h>
#include <cpl_string.h>
#include <inttypes.h>

#define STEM "/vsihsicov"
enum { MOST_NESTED = 8, LARGEST_VRT = 256 * MIB };

// Returns where the prefix of a network file system starts in the path, or NULL. The streaming ones are left
// out, as they cannot seek.
static const char *find_remote(const char *path)
{
    static const char *const systems[] = {"/vsicurl/", "/vsicurl?", "/vsis3/",    "/vsigs/",     "/vsiaz/",
                                          "/vsiadls/", "/vsioss/",  "/vsiswift/", "/vsiwebhdfs/"};
    // A local folder may be called vsis3 too, but then no driver or other file system is named before it.
    for (const char *at = strstr(path, "/vsi"); at; at = strstr(at + 1, "/vsi"))
        for (size_t i = 0; i < COUNT_OF(systems); i++)
            if (STARTS_WITH(at, systems[i]) &&
                (file_is_virtual(path) || memchr(path, ':', (size_t)(at - path))))
                return at;
    return NULL;
}

bool is_remote(const char *path)
{
    return find_remote(path);
}

static const char *route(const char *path, const char *remote, int64_t ledger)
{
    return CPLSPrintf("%.*s" REMOTE_PREFIX "%" PRId64 "%s", (int)(remote - path), path, ledger, remote);
}

static const char *checked(const char *path, int64_t ledger)
{
    return CPLSPrintf(CHECKED_PREFIX "%" PRId64 "/%s", ledger, path);
}

const char *routed(const char *path)
{
    const char *remote = strstr(path, REMOTE_PREFIX) ? NULL : find_remote(path);
    return remote ? route(path, remote, ledger_number()) : path;
}

bool is_named_vrt(const char *path)
{
    const char *query = strstr(path, "://") ? strchr(path, '?') : NULL;
    return query && query - path > 4 ? EQUALN(query - 4, ".vrt", 4) : has_extension(path, ".vrt");
}

static bool reaches_network(const char *path, int depth);

// Returns the new name of a member of the VRT `path`, or NULL if it keeps its own.
static const char *route_member(const char *name, bool relative, const char *path, int64_t ledger, int depth)
{
    if (STARTS_WITH_CI(name, "http://") || STARTS_WITH_CI(name, "https://"))
        name = CPLSPrintf("/vsicurl/%s", name);
    const char *remote = strstr(name, STEM) ? NULL : find_remote(name);
    if (remote)
        return route(name, remote, ledger);
    if (!has_extension(name, ".vrt") || (relative && is_remote(path)))
        return NULL;
    char *inner = CPLStrdup(relative ? CPLProjectRelativeFilename(CPLGetDirname(path), name) : name);
    const char *result = reaches_network(inner, depth + 1) ? checked(inner, ledger) : NULL;
    CPLFree(inner);
    return result;
}

static bool route_nodes(CPLXMLNode *node, const char *path, int64_t ledger, int depth)
{
    bool changed = false;
    for (; node; node = node->psNext) {
        if (node->eType != CXT_Element)
            continue;
        if (!EQUAL(node->pszValue, "SourceFilename") && !EQUAL(node->pszValue, "SourceDataset")) {
            changed |= route_nodes(node->psChild, path, ledger, depth);
            continue;
        }
        const bool relative = CPLTestBool(CPLGetXMLValue(node, "relativeToVRT", "0"));
        const char *name = route_member(CPLGetXMLValue(node, "", ""), relative, path, ledger, depth);
        if (name) {
            CPLSetXMLValue(node, "", name);
            CPLSetXMLValue(node, "#relativeToVRT", "0");
            changed = true;
        }
    }
    return changed;
}

static char *route_text(const char *text, const char *path, int64_t ledger, int depth)
{
    if (!strstr(text, "/vsi") && !strstr(text, "://") && !strcasestr(text, ".vrt"))
        return NULL;
    CPLXMLNode *root = CPLParseXMLString(text);
    char *result = route_nodes(root, path, ledger, depth) ? CPLSerializeXMLTree(root) : NULL;
    CPLDestroyXMLNode(root);
    return result;
}

char *route_members(const char *text, const char *path, int64_t ledger)
{
    return route_text(text, path, ledger, 0);
}

static bool reaches_network(const char *path, int depth)
{
    GByte *text = NULL;
    FileFacts facts;
    if (depth == MOST_NESTED || !has_extension(path, ".vrt") || is_remote(path) ||
        !file_exists(path, &facts) || !VSIIngestFile(NULL, path, &text, NULL, LARGEST_VRT))
        return false;
    char *changed = route_text((const char *)text, path, 0, depth);
    const bool reaches = changed;
    CPLFree(changed);
    VSIFree(text);
    return reaches;
}

bool has_remote_members(const char *path)
{
    return reaches_network(path, 0);
}

static bool is_local_zarr(const char *path)
{
    const char *name = CPLGetFilename(path);
    return !file_is_virtual(path) &&
           (STARTS_WITH(name, ".z") || EQUAL(name, "zarr.json") || file_is_folder(path));
}

const char *routed_dataset(const char *path)
{
    if (strstr(path, STEM))
        return path;
    return is_local_zarr(path) || has_remote_members(path) ? checked(path, ledger_number()) : routed(path);
}

const char *without_prefix(const char *path)
{
    if (STARTS_WITH(path, NOTING_PREFIX))
        return without_prefix(path + strlen(NOTING_PREFIX));
    const bool is_checked = STARTS_WITH(path, CHECKED_PREFIX);
    if (!is_checked && !STARTS_WITH(path, REMOTE_PREFIX))
        return path;
    path += strlen(is_checked ? CHECKED_PREFIX : REMOTE_PREFIX);
    path += strspn(path, "0123456789");
    return path + (is_checked && *path == '/');
}

void strip_prefixes(char *text)
{
    for (char *at = strstr(text, STEM); at && *at; at = strstr(at + 1, STEM))
        memmove(at, without_prefix(at), strlen(without_prefix(at)) + 1);
}
