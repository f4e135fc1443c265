#include "base/machine.h"

#include "base/numbers.h"
#include "base/system.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Reads up to two numbers from a file of a control group. One that is missing, or is "max", reads as 0.
static void read_numbers(const char *root, const char *group, const char *name, int64_t numbers[2])
{
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s%s/%s", root, group, name);
    FILE *file = fopen(text, "re");
    if (!file || !fgets(text, sizeof text, file))
        text[0] = '\0';
    if (file)
        fclose(file);
    char *rest = NULL;
    numbers[0] = strtoll(text, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

// A group is bound by its ancestors too. In a container, its own folder is often the root.
static int64_t tightest_quota(const char *root, char *group, int64_t cores)
{
    for (char *slash = group + strlen(group); slash; slash = strrchr(group, '/')) {
        *slash = '\0';
        int64_t version2[2], quota[2], period[2];
        read_numbers(root, group, "cpu.max", version2);
        read_numbers(root, group, "cpu.cfs_quota_us", quota);
        read_numbers(root, group, "cpu.cfs_period_us", period);
        if (version2[0] > 0 && version2[1] > 0)
            cores = min64(cores, divide_up(version2[0], version2[1]));
        if (quota[0] > 0 && period[0] > 0)
            cores = min64(cores, divide_up(quota[0], period[0]));
    }
    return cores;
}

int machine_quota(const char *membership, const char *root)
{
    FILE *file = fopen(membership, "re");
    int64_t cores = INT_MAX;
    for (char line[PATH_MAX]; file && fgets(line, sizeof line, file);) {
        // NUMBER:CONTROLLERS:GROUP, with no controllers in version 2.
        line[strcspn(line, "\n")] = '\0';
        char *controllers = strchr(line, ':'), *group = controllers ? strchr(++controllers, ':') : NULL;
        if (!group)
            continue;
        *group++ = '\0';
        char folder[2 * PATH_MAX];
        snprintf(folder, sizeof folder, "%s/%s", root, controllers);
        if (!*controllers || strstr(controllers, "cpu"))
            cores = tightest_quota(folder, group, cores);
    }
    if (file)
        fclose(file);
    return cores == INT_MAX ? 0 : (int)cores;
}

int machine_cores(void)
{
    const int cores = system_cores();
    // Reading the quota takes as long as summing a small array, so a process does it once.
    static atomic_int known_quota = -1;
    if (known_quota < 0)
        known_quota = machine_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    const int quota = known_quota;
    return quota && quota < cores ? quota : cores;
}

int64_t machine_memory(void)
{
    static atomic_int_fast64_t known;
    if (!known)
        known = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return known;
}
