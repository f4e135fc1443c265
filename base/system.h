// What Linux does with calls of its own. linux.c has those, and posix.c what other systems can do instead.
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

// The cores that this process may run on.
int system_cores(void);
// Confines the process to the core that it is on, until system_restore_cores. It needs no initialised
// library.
void system_hide_cores(void);
void system_restore_cores(void);

// As dlopen, but the thread keeps its cores. Under OMP_PROC_BIND, an OpenMP runtime that comes with the
// library would pin it to one.
void *system_load_library(const char *path);
// Whether any read of this thread has missed the page cache.
bool system_thread_read_disk(void);
// Asks for huge pages behind a range that consists of whole, aligned ones.
void system_prefer_huge_pages(void *memory, int64_t bytes);
// Has the allocator keep a few MiB that are freed, so that using them again costs no page faults. It is for
// programs, as it holds for the whole process.
void system_keep_freed_memory(void);
// Asks the kernel for permission to use the registers of AMX.
bool system_allow_tiles(void);

// The absolute path of the program or library that this code is part of.
bool system_own_file(char path[PATH_MAX]);

// A descriptor that can be neither read nor written, or -1.
int system_open_placeholder(void);
// Opens a new file in `folder` that has no name, or returns -1. The errno is EOPNOTSUPP if the system cannot
// make such files.
int system_open_unnamed(const char *folder, mode_t mode);
// A path that opens and links the file of a descriptor from system_open_unnamed.
void system_descriptor_path(int descriptor, char path[PATH_MAX]);
// Starts to read these bytes into the page cache.
void system_expect_read(int descriptor, int64_t offset, int64_t size);

// These three set errno when they fail.
// Makes the file `size` bytes long, and where it can sets the disk's space aside.
bool system_reserve(int descriptor, int64_t size);
bool system_sync_data(int descriptor);
bool system_sync_file_system(int descriptor);
