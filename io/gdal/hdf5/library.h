// The HDF5 library that GDAL or its plugin has loaded, for what GDAL has no call for. It is looked up and not
// linked, as a second HDF5 would not know GDAL's open files. These calls have not changed since 1.10.3.
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

typedef int64_t Hdf5Id;

// These have the values of the constants in HDF5's headers.
enum { HDF5_DEFAULT = 0, HDF5_FILES = 1, HDF5_ALL_FILES = 0x1F };
enum { HDF5_MAX_RANK = 32, HDF5_READ_ONLY = 0, HDF5_BY_NAME = 0, HDF5_ANY_ORDER = 2 };
enum { HDF5_NEVER_FILL = 1, HDF5_NO_FILL = 0, HDF5_DEFAULT_FILL = 1 };
enum { HDF5_INTEGER = 0, HDF5_FLOAT = 1 };
enum { HDF5_LITTLE_ENDIAN = 0, HDF5_BIG_ENDIAN = 1 };
enum { HDF5_CONTIGUOUS = 1, HDF5_CHUNKED = 2, HDF5_VIRTUAL = 3 };
typedef enum { HDF5_DEFLATE = 1, HDF5_SHUFFLE = 2, HDF5_FLETCHER32 = 3 } Hdf5Filter;

// HDF5 calls this for each link or attribute. A positive result ends the walk, which returns it.
typedef int Hdf5Visitor(Hdf5Id owner, const char *name, const void *facts, void *user);

#define HDF5_CALLS(X)                                                                                        \
    X(int, H5Eget_auto2, Hdf5Id stack, void **printer, void **data)                                          \
    X(int, H5Eset_auto2, Hdf5Id stack, void *printer, void *data)                                            \
    X(int, H5Idec_ref, Hdf5Id any)                                                                           \
    X(ssize_t, H5Fget_obj_count, Hdf5Id file, unsigned kinds)                                                \
    X(ssize_t, H5Fget_obj_ids, Hdf5Id file, unsigned kinds, size_t room, Hdf5Id *ids)                        \
    X(ssize_t, H5Fget_name, Hdf5Id object, char *name, size_t room)                                          \
    X(Hdf5Id, H5Fopen, const char *name, unsigned flags, Hdf5Id access)                                      \
    X(int, H5Lexists, Hdf5Id group, const char *name, Hdf5Id access)                                         \
    X(int, H5Lvisit, Hdf5Id group, int index, int order, Hdf5Visitor *visit, void *user)                     \
    X(int, H5Aiterate_by_name, Hdf5Id group, const char *name, int index, int order, uint64_t *start,        \
      Hdf5Visitor *visit, void *user, Hdf5Id access)                                                         \
    X(Hdf5Id, H5Dopen2, Hdf5Id file, const char *name, Hdf5Id access)                                        \
    X(Hdf5Id, H5Dget_type, Hdf5Id dataset)                                                                   \
    X(Hdf5Id, H5Dget_space, Hdf5Id dataset)                                                                  \
    X(Hdf5Id, H5Dget_create_plist, Hdf5Id dataset)                                                           \
    X(uint64_t, H5Dget_offset, Hdf5Id dataset)                                                               \
    X(int, H5Dget_chunk_storage_size, Hdf5Id dataset, const uint64_t *corner, uint64_t *bytes)               \
    X(int, H5Dread_chunk, Hdf5Id dataset, Hdf5Id transfer, const uint64_t *corner, uint32_t *skipped,        \
      void *bytes)                                                                                           \
    X(int, H5Sget_simple_extent_dims, Hdf5Id space, uint64_t *sizes, uint64_t *limits)                       \
    X(int, H5Tget_class, Hdf5Id type)                                                                        \
    X(int, H5Tget_order, Hdf5Id type)                                                                        \
    X(size_t, H5Tget_size, Hdf5Id type)                                                                      \
    X(size_t, H5Tget_precision, Hdf5Id type)                                                                 \
    X(size_t, H5Tget_ebias, Hdf5Id type)                                                                     \
    X(int, H5Pget_layout, Hdf5Id creation)                                                                   \
    X(int, H5Pget_external_count, Hdf5Id creation)                                                           \
    X(int, H5Pget_external, Hdf5Id creation, unsigned index, size_t room, char *name, void *offset,          \
      void *bytes)                                                                                           \
    X(int, H5Pget_virtual_count, Hdf5Id creation, size_t *count)                                             \
    X(ssize_t, H5Pget_virtual_filename, Hdf5Id creation, size_t index, char *name, size_t room)              \
    X(ssize_t, H5Pget_virtual_dsetname, Hdf5Id creation, size_t index, char *name, size_t room)              \
    X(int, H5Pget_fill_time, Hdf5Id creation, int *time)                                                     \
    X(int, H5Pfill_value_defined, Hdf5Id creation, int *kind)                                                \
    X(int, H5Pget_chunk, Hdf5Id creation, int room, uint64_t *sizes)                                         \
    X(int, H5Pget_chunk_opts, Hdf5Id creation, unsigned *options)                                            \
    X(int, H5Pget_nfilters, Hdf5Id creation)                                                                 \
    X(int, H5Pget_filter2, Hdf5Id creation, unsigned index, unsigned *flags, size_t *count,                  \
      unsigned *values, size_t room, char *name, unsigned *abilities)

typedef struct {
#define MEMBER(result, name, ...) result (*name)(__VA_ARGS__); // NOLINT(bugprone-macro-parentheses)
    HDF5_CALLS(MEMBER)
#undef MEMBER
} Hdf5Calls;

// Returns NULL while no HDF5 is loaded. Call this, and what it returns, inside a locked trap.
const Hdf5Calls *hdf5_calls(void);
