#include "io/common/watch.h"

#include "base/file_times.h"
#include "base/hash.h"
#include "base/visit.h"
#include "io/common/file.h"

#include <fts.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct WatchedFile {
    const struct WatchedFile *previous;
    uint64_t stamp;
    char path[];
} WatchedFile;

typedef uint64_t StatusHash(uint64_t hash, const struct stat *status);

static uint64_t hash_time(uint64_t hash, struct timespec time)
{
    return hash_number(hash_number(hash, time.tv_sec), time.tv_nsec);
}

static uint64_t hash_size_and_time(uint64_t hash, const struct stat *status)
{
    hash = hash_number(hash, status->st_size);
    return hash_time(hash, file_times(status).modified);
}

// No program can set the time of a file's last change of status.
static uint64_t hash_status(uint64_t hash, const struct stat *status)
{
    hash = hash_size_and_time(hash, status);
    hash = hash_number(hash, (int64_t)status->st_ino);
    return hash_time(hash, file_times(status).changed);
}

// The files' hashes are added up, as a folder lists them in no fixed order.
static uint64_t hash_folder(uint64_t hash, const char *path, StatusHash *add)
{
    char root[PATH_MAX];
    snprintf(root, sizeof root, "%s", path);
    FTS *walk = fts_open((char *[]){root, NULL}, FTS_LOGICAL | FTS_NOCHDIR, NULL);
    if (!walk)
        return hash;
    for (const FTSENT *entry = fts_read(walk); entry; entry = fts_read(walk))
        if (entry->fts_info == FTS_F)
            hash += add(hash_bytes(HASH_START, entry->fts_name, entry->fts_namelen), entry->fts_statp);
    fts_close(walk);
    return hash;
}

// Finds scenes.zip for /vsizip/scenes.zip/a.img, or for /vsizip/{scenes.zip}/a.img.
static bool find_archive(const char *path, struct stat *status)
{
    while (file_is_virtual(path)) {
        path += 1 + strcspn(path + 1, "/");
        if (*path && !file_is_virtual(path))
            path++;
        path += strspn(path, "{");
    }
    char local[PATH_MAX];
    snprintf(local, sizeof local, "%s", path);
    local[strcspn(local, "}")] = '\0';
    while (stat(local, status) != 0) {
        char *slash = strrchr(local, '/');
        if (!slash)
            return false;
        *slash = '\0';
    }
    return S_ISREG(status->st_mode);
}

static uint64_t hash_path(uint64_t hash, const char *path, StatusHash *add)
{
    struct stat status;
    const bool found = file_is_virtual(path) ? find_archive(path, &status) : stat(path, &status) == 0;
    if (found && S_ISDIR(status.st_mode))
        return hash_folder(hash, path, add);
    return found && S_ISREG(status.st_mode) ? add(hash, &status) : hash;
}

uint64_t file_stamp(const char *path)
{
    return hash_path(HASH_START, path, hash_status);
}

uint64_t file_hash_size_and_time(uint64_t hash, const char *path)
{
    return hash_path(hash, path, hash_size_and_time);
}

bool file_changed(const char *path, Error *error)
{
    return FAIL(error, STATUS_FILE, "%s: changed during the run; run it again once nothing writes to it",
                path);
}

static bool add_stamped(FileWatch *watch, const char *path, uint64_t stamp, Arena *arena, Error *error)
{
    const size_t size = strlen(path) + 1;
    WatchedFile *file = arena_alloc(arena, 1, sizeof *file + size, error);
    if (!file)
        return false;
    file->previous = watch->last;
    file->stamp = stamp;
    memcpy(file->path, path, size);
    watch->last = file;
    return true;
}

bool watch_add(FileWatch *watch, const char *path, Arena *arena, Error *error)
{
    return add_stamped(watch, path, file_stamp(path), arena, error);
}

bool watch_add_all(FileWatch *watch, FileWatch from, Arena *arena, Error *error)
{
    for (const WatchedFile *file = from.last; file; file = file->previous)
        if (!add_stamped(watch, file->path, file->stamp, arena, error))
            return false;
    return true;
}

bool watch_check(FileWatch watch, Error *error)
{
    if (!visit_conclude(error))
        return false;
    for (const WatchedFile *file = watch.last; file; file = file->previous)
        if (file_stamp(file->path) != file->stamp)
            return file_changed(file->path, error);
    return true;
}

bool watch_conclude(FileWatch watch, Error *error)
{
    Error change = {0};
    if (watch_check(watch, &change))
        return true;
    *error = change;
    return false;
}

uint64_t watch_digest(FileWatch watch)
{
    uint64_t digest = HASH_START;
    for (const WatchedFile *file = watch.last; file; file = file->previous)
        digest = hash_number(digest, (int64_t)file->stamp);
    return digest;
}

Paths watch_paths(FileWatch watch, Arena *arena, Error *error)
{
    Paths paths = {0};
    for (const WatchedFile *file = watch.last; file; file = file->previous)
        paths_add(&paths, file->path, arena, error);
    return paths;
}
