#include "io/envi/pairing.h"

#include "base/numbers.h"
#include "base/paths.h"
#include "base/redact.h"
#include "core/sink.h"
#include "io/common/file.h"
#include "io/envi/header.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>

static const char *const raw_extensions[] = {".img", ".dat", ".raw",  ".bin", ".bsq",
                                             ".bil", ".bip", ".envi", ".sli", ".hyspex"};
// These describe themselves, whatever lies beside them.
static const char *const other_extensions[] = {
    ".tif", ".tiff", ".vrt", ".nc",  ".nc4",  ".h5",  ".he5", ".hdf",     ".hdf5", ".png",  ".jpg", ".jpeg",
    ".jp2", ".ntf",  ".gif", ".bmp", ".zarr", ".hcs", ".npz", ".geojson", ".json", ".gpkg", ".shp"};

enum { NAME_BYTES = PATH_MAX + 32, SNIFF_BYTES = 4096 };

// This lists distinct files, and stops at two, as a message needs no more.
typedef struct {
    int count;
    char paths[2][NAME_BYTES];
    FileFacts first;
} Matches;

static bool has_any(const char *path, const char *const *extensions, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (has_extension(path, extensions[i]))
            return true;
    return false;
}

static const char *base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

static void cut_extension(char *path)
{
    const char *base = base_name(path), *dot = strrchr(base, '.');
    if (dot && dot != base)
        path[dot - path] = '\0';
}

// Returns the "?" that starts the query of a URL, or NULL. A query, such as a signature, belongs to that one
// file.
static char *url_query(const char *path)
{
    return strncmp(path, "/vsicurl/", 9) == 0 ? strchr(path, '?') : NULL;
}

static void add_match(Matches *matches, const char *path, FileFacts facts)
{
    // Links, and file systems that ignore case, give one file several names.
    const bool is_first_again = matches->count && facts.inode && facts.inode == matches->first.inode &&
                                facts.device == matches->first.device;
    if (matches->count == 2 || is_first_again)
        return;
    if (matches->count == 0)
        matches->first = facts;
    snprintf(matches->paths[matches->count++], NAME_BYTES, "%s", path);
}

// Tries STEM + EXTENSION + SUFFIX, with the extension as in .hdr and .HDR or, if `mixed`, as in .Hdr and the
// other mixtures. Listing the folder instead would make a batch quadratic in the number of files.
static void find_spellings(const char *stem, const char *extension, const char *suffix, bool mixed,
                           Matches *matches)
{
    char path[NAME_BYTES];
    const size_t start = strlen(stem);
    // In a virtual file system each try may cross a network.
    if (mixed && file_is_virtual(stem))
        return;
    if (snprintf(path, sizeof path, "%s%s%s", stem, extension, suffix) >= NAME_BYTES)
        return;
    // `capitals` has a bit for each of the first three letters. Any further ones go with the third.
    for (int capitals = 0; capitals < (*extension ? 8 : 1); capitals++) {
        if (mixed == (capitals == 0 || capitals == 7))
            continue;
        for (size_t i = 1; i < strlen(extension); i++)
            path[start + i] = (char)(extension[i] - (capitals >> min64((int64_t)i - 1, 2) & 1) * ('a' - 'A'));
        FileFacts facts;
        if (file_exists(path, &facts))
            add_match(matches, path, facts);
    }
}

static void find_headers(const char *stem, Matches *matches)
{
    find_spellings(stem, ".hdr", "", false, matches);
    find_spellings(stem, ".hdr", "", true, matches);
}

// Reads the start of the first match as a string. Returns its length, or -1 if it cannot be read.
static int64_t sniff(const Matches *matches, char text[SNIFF_BYTES])
{
    Error ignored = {0};
    const int64_t size = min64(matches->first.size, SNIFF_BYTES - 1);
    text[size] = '\0';
    return file_read_once(matches->paths[0], 0, size, text, &ignored) ? size : -1;
}

// Every release has described a raster or a matrix in one of these two ways.
static bool describes_result(const char *text)
{
    return strstr(text, "\ndescription = {" OWN_DESCRIPTION) ||
           (strstr(text, "\ndescription = {Band ") && strstr(text, " matrix"));
}

// A header that cannot be read counts too, so that its file is not taken for another header's data.
static bool is_result_header(const Matches *header)
{
    char text[SNIFF_BYTES];
    return sniff(header, text) < 0 || describes_result(text);
}

// Sorts the candidates into those that are free and those that have a header of their own.
static void find_candidates(const char *stem, const char *suffix, bool mixed, Matches *unclaimed,
                            Matches *claimed)
{
    for (size_t i = 0; i <= COUNT_OF(raw_extensions); i++) {
        Matches found = {0};
        find_spellings(stem, i ? raw_extensions[i - 1] : "", suffix, mixed, &found);
        for (int j = 0; j < found.count; j++) {
            Matches own = {0};
            FileFacts facts;
            if (strcmp(found.paths[j], stem) != 0)
                find_headers(found.paths[j], &own);
            if (file_exists(found.paths[j], &facts) && !(own.count && is_result_header(&own)))
                add_match(own.count ? claimed : unclaimed, found.paths[j], facts);
        }
    }
}

// ESRI's header has the same name as ENVI's. GDAL reads it, and looks for it as STEM.hdr beside the data.
static bool is_esri_pair(const Pair *pair, FileFacts header_facts)
{
    static const char *const extensions[] = {".bil", ".bip", ".bsq"};
    char text[SNIFF_BYTES];
    Matches header = {0};
    if (!has_any(pair->data, extensions, COUNT_OF(extensions)) || strlen(pair->data) != strlen(pair->header))
        return false;
    add_match(&header, pair->header, header_facts);
    const int64_t size = sniff(&header, text);
    return size >= 0 && !header_is_envi(text, size) && strcasestr(text, "nrows") && strcasestr(text, "ncols");
}

static bool find_data(Pair *pair, Arena *arena, Error *error)
{
    char stem[NAME_BYTES];
    snprintf(stem, sizeof stem, "%.*s", (int)strlen(pair->header) - 4, pair->header);
    Matches unclaimed = {0}, claimed = {0};
    // The rarer names are tried only where the usual ones find nothing.
    for (int round = 0; round < 4 && !unclaimed.count; round++)
        find_candidates(stem, round < 2 ? "" : ".gz", round % 2, &unclaimed, &claimed);
    pair->doubtful = !unclaimed.count;
    const Matches *found = pair->doubtful ? &claimed : &unclaimed;
    pair->data = arena_format(arena, error, "%s", found->count ? found->paths[0] : stem);
    FileFacts facts;
    if (!pair->data || !file_require(pair->header, &facts, error))
        return false;
    if (found->count == 0)
        return FAIL(error, STATUS_FILE,
                    "%s: no data file %s, bare or with an extension such as .img, .dat or .raw; "
                    "put it beside the header, or name it",
                    pair->header, base_name(stem));
    if (found->count > 1)
        return FAIL(error, STATUS_FILE, "%s: both %s and %s could be its data; name the one that you mean",
                    pair->header, found->paths[0], found->paths[1]);
    if (is_esri_pair(pair, facts))
        *pair = (Pair){.data = pair->data};
    return true;
}

static bool find_header(Pair *pair, Arena *arena, Error *error)
{
    if (has_any(pair->data, other_extensions, COUNT_OF(other_extensions)) || url_query(pair->data))
        return true;
    char stem[NAME_BYTES], text[SNIFF_BYTES];
    snprintf(stem, sizeof stem, "%s", pair->data);
    Matches found = {0};
    find_headers(stem, &found);
    if (!found.count && has_extension(stem, ".gz")) {
        cut_extension(stem);
        find_headers(stem, &found);
    }
    const bool unusual = !found.count && !has_any(stem, raw_extensions, COUNT_OF(raw_extensions));
    if (!found.count) {
        cut_extension(stem);
        find_headers(stem, &found);
    }
    if (!found.count)
        return true;
    const int64_t size = sniff(&found, text);
    if (size >= 0 && !header_is_envi(text, size))
        return true;
    pair->doubtful = unusual;
    pair->header = arena_format(arena, error, "%s", found.paths[0]);
    if (found.count > 1)
        return FAIL(error, STATUS_FILE, "%s: both %s and %s could be its header; name the one that you mean",
                    pair->data, found.paths[0], found.paths[1]);
    return pair->header != NULL;
}

bool pair_find(const char *path, Pair *pair, Arena *arena, Error *error)
{
    *pair = (Pair){0};
    char *copy = file_resolve_url(path, arena, error);
    if (!copy)
        return false;
    // A shell completes a folder's name, such as a Zarr store's, with a slash.
    for (size_t end = strlen(copy); end > 1 && copy[end - 1] == '/'; end--)
        copy[end - 1] = '\0';
    pair->header_named = has_extension(copy, ".hdr");
    if (pair->header_named)
        pair->header = copy;
    else
        pair->data = copy;
    const bool paired = pair->header_named ? find_data(pair, arena, error) : find_header(pair, arena, error);
    char *name = pair->data ? arena_format(arena, error, "%s", pair->data) : NULL;
    if (!name)
        return false;
    redact(name);
    name += base_name(name) - name;
    if (has_extension(name, ".gz"))
        cut_extension(name);
    // A dot in "flight_v1.2" starts no extension, if the header is "flight_v1.2.hdr".
    if (!pair->header || (pair->doubtful && !pair->header_named) ||
        has_any(name, raw_extensions, COUNT_OF(raw_extensions)))
        cut_extension(name);
    pair->name = name;
    return paired;
}

bool pair_find_sidecar(const char *path, Sidecar *sidecar, Arena *arena, Error *error)
{
    *sidecar = (Sidecar){0};
    if (url_query(path))
        return true;
    char stem[NAME_BYTES], text[SNIFF_BYTES];
    snprintf(stem, sizeof stem, "%s", path);
    Matches found = {0}, unclaimed = {0}, claimed = {0};
    find_headers(stem, &found);
    if (!found.count) {
        cut_extension(stem);
        find_headers(stem, &found);
    }
    const int64_t size = found.count == 1 ? sniff(&found, text) : -1;
    if (size < 0 || !header_is_envi(text, size) || is_result_header(&found))
        return true;
    if (strcmp(stem, path) != 0) {
        find_candidates(stem, "", false, &unclaimed, &claimed);
        find_candidates(stem, ".gz", false, &unclaimed, &claimed);
    }
    sidecar->has_raw_file = unclaimed.count || claimed.count;
    sidecar->header = arena_format(arena, error, "%s", found.paths[0]);
    return sidecar->header != NULL;
}

PairAuthor pair_find_author(const char *path)
{
    char stem[NAME_BYTES], text[SNIFF_BYTES];
    snprintf(stem, sizeof stem, "%s", path);
    Matches found = {0};
    find_headers(stem, &found);
    if (found.count) {
        const int64_t size = sniff(&found, text);
        if (size >= 0 && describes_result(text))
            return AUTHOR_HSICOV;
        return size < 0 || header_is_envi(text, size) ? AUTHOR_OTHER : AUTHOR_NONE;
    }
    if (!file_exists(path, &(FileFacts){0}))
        return AUTHOR_NONE;
    // hsicov never gives a header the bare stem.
    cut_extension(stem);
    find_headers(stem, &found);
    return found.count ? AUTHOR_OTHER : AUTHOR_NONE;
}
