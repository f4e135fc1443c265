#include "io/overwrite.h"

#include "io/common/file.h"
#include "io/common/format.h"
#include "io/common/staged.h"
#include "io/source.h"

#include <limits.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path, *owner;
    const char *canonical;
    struct stat file; // if it exists
} Claim;

static int compare_paths(const void *a, const void *b)
{
    return strcmp(((const Claim *)a)->canonical, ((const Claim *)b)->canonical);
}

static int compare_inodes(const void *first, const void *second)
{
    const struct stat *a = &((const Claim *)first)->file, *b = &((const Claim *)second)->file;
    if (a->st_dev != b->st_dev)
        return a->st_dev < b->st_dev ? -1 : 1;
    return (a->st_ino > b->st_ino) - (a->st_ino < b->st_ino);
}

// A file that does not exist yet is known by its folder.
static const char *canonical_path(const char *path, Arena *arena, Error *error)
{
    char real[PATH_MAX];
    path = staged_follow_links(path, arena, error);
    if (!path)
        return NULL;
    if (realpath(path, real))
        return arena_format(arena, error, "%s", real);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *folder = arena_format(arena, error, "%.*s.", (int)(name - path), path);
    return folder ? arena_format(arena, error, "%s/%s", realpath(folder, real) ? real : folder, name) : NULL;
}

static bool refuse(const char *output, const char *input, Error *error)
{
    return FAIL(error, STATUS_OPTIONS, "%s: writing it would overwrite the input %s; choose another output",
                output, input);
}

static bool is_gathering(const OverwriteCheck *check)
{
    return check->read && !check->read->complete;
}

static bool gather(ReadFiles *files, Claim input, Error *error)
{
    if (tfind(&input, &files->by_inode, compare_inodes))
        return true;
    input.path = arena_format(&files->arena, error, "%s", input.path);
    const Claim *copy = arena_copy(&files->arena, &input, 1, sizeof input, error);
    return (input.path && copy && tsearch(copy, &files->by_inode, compare_inodes)) ||
           FAIL(error, STATUS_MEMORY, "out of memory");
}

// Only opening a VRT shows its members, and by then an earlier cube's output could have replaced one.
static bool gather_members(const OverwriteCheck *check, const char *path, Error *error)
{
    Source *source = has_extension(path, ".vrt") ? source_open(path, NULL, &(Error){0}) : NULL;
    bool ok = true;
    for (int64_t i = 0; source && ok && i < source->cube.file_count; i++)
        ok = overwrite_check_file(check, source->cube.files[i], error);
    if (source)
        source->close(source);
    return ok;
}

static bool claim_file(OverwriteCheck *check, const char *path, const char *owner, Error *error)
{
    Claim *claim = arena_alloc(&check->arena, 1, sizeof *claim, error);
    if (!claim || !path)
        return false;
    *claim = (Claim){.path = path, .owner = owner, .canonical = canonical_path(path, &check->arena, error)};
    const bool exists = stat(path, &claim->file) == 0;
    Claim *const *input = exists && check->read ? tfind(claim, &check->read->by_inode, compare_inodes) : NULL;
    if (input)
        return refuse(path, (*input)->path, error);
    Claim *const *holder = claim->canonical ? tsearch(claim, &check->by_path, compare_paths) : NULL;
    if (!holder || (exists && !tsearch(claim, &check->by_inode, compare_inodes)))
        return FAIL(error, STATUS_MEMORY, "out of memory");
    if (*holder == claim)
        return true;
    if ((*holder)->owner == owner)
        return FAIL(error, STATUS_OPTIONS, "%s: is given as an output twice", path);
    return FAIL(error, STATUS_OPTIONS, "%s: both %s and %s would write it; rename one, or run them apart",
                path, (*holder)->owner, owner);
}

bool overwrite_claim(OverwriteCheck *check, const char *path, const char *owner, Error *error)
{
    if (strcmp(path, "-") == 0)
        return true;
    if (!claim_file(check, arena_format(&check->arena, error, "%s", path), owner, error))
        return false;
    // The sidecars that will be removed must not be inputs either.
    for (const char *const *suffix = format_sidecars(format_of(path)); *suffix; suffix++) {
        char sidecar[PATH_MAX + 16];
        snprintf(sidecar, sizeof sidecar, "%s%s", path, *suffix);
        if (access(sidecar, F_OK) == 0 &&
            !claim_file(check, arena_format(&check->arena, error, "%s", sidecar), owner, error))
            return false;
    }
    return format_of(path) != FORMAT_ENVI ||
           claim_file(check, arena_format(&check->arena, error, "%s.hdr", path), owner, error);
}

bool overwrite_check_file(const OverwriteCheck *check, const char *path, Error *error)
{
    Claim input = {.path = path};
    if (!path || (!check->by_inode && !is_gathering(check)) || stat(path, &input.file) != 0)
        return true;
    if (is_gathering(check))
        return gather(check->read, input, error);
    Claim *const *output = tfind(&input, &check->by_inode, compare_inodes);
    return !output || refuse((*output)->path, path, error);
}

bool overwrite_check_cube(const OverwriteCheck *check, const char *path, Error *error)
{
    if (is_gathering(check) ? path_is_url(path) || file_is_virtual(path) : !check->by_inode)
        return true;
    Arena arena = {0};
    SourceNames names;
    bool ok = overwrite_check_file(check, path, error) && source_names(path, &names, &arena, error);
    for (int64_t i = 0; ok && i < names.file_count; i++)
        ok = overwrite_check_file(check, names.files[i], error);
    arena_free(&arena);
    return ok && (!is_gathering(check) || gather_members(check, path, error));
}

// A node of the tree starts with a pointer to its key.
static void empty_tree(void **root, int (*compare)(const void *, const void *))
{
    while (*root)
        tdelete(*(Claim **)*root, root, compare);
}

void overwrite_close(OverwriteCheck *check)
{
    empty_tree(&check->by_path, compare_paths);
    empty_tree(&check->by_inode, compare_inodes);
    arena_free(&check->arena);
    *check = (OverwriteCheck){0};
}

void read_files_close(ReadFiles *files)
{
    empty_tree(&files->by_inode, compare_inodes);
    arena_free(&files->arena);
}
