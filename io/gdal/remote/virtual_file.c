// Gives io/common/file.c access to the files in GDAL's virtual file systems.
#include "io/gdal/calls.h"
#include "io/gdal/entries.h"
#include "io/gdal/remote/file_system.h"

typedef struct {
    Bytes bytes;
    const char *path;
    VSILFILE *handle;
} VirtualFile;

bool stat_virtual(const char *path, mode_t *mode, int64_t *size)
{
    VSIStatBufL info;
    Trap trap;
    trap_begin(&trap);
    const int failed =
        VSIStatExL(routed(path), &info, VSI_STAT_EXISTS_FLAG | VSI_STAT_NATURE_FLAG | VSI_STAT_SIZE_FLAG);
    trap_end(&trap);
    if (failed)
        return false;
    *mode = info.st_mode;
    *size = info.st_size;
    return true;
}

static bool read_virtual(Bytes *bytes, int64_t offset, int64_t size, void *buffer, Error *error)
{
    const VirtualFile *file = (const VirtualFile *)bytes;
    Trap trap;
    trap_begin(&trap);
    const int64_t got = vsi_read_at(file->handle, offset, size, buffer);
    if (!trap_conclude(&trap, true, file->path, "cannot be read", error))
        return false;
    return got == size || file_ended_early(file->path, offset + got, error);
}

static void close_virtual(Bytes *bytes)
{
    VirtualFile *file = (VirtualFile *)bytes;
    Trap trap;
    trap_begin(&trap);
    if (file->handle)
        VSIFCloseL(file->handle);
    trap_end(&trap);
    free(file);
}

Bytes *open_virtual(const char *path, Error *error)
{
    VirtualFile *file = reader_alloc(sizeof *file, path, error);
    if (!file)
        return NULL;
    Trap trap;
    trap_begin(&trap);
    *file = (VirtualFile){
        {read_virtual, close_virtual, FILE_CHEAP_GAP, NULL}, path, VSIFOpenL(routed(path), "rb")};
    trap_end(&trap);
    if (file->handle)
        return &file->bytes;
    trap_report(&trap, path, "cannot be opened", error);
    close_virtual(&file->bytes);
    return NULL;
}
