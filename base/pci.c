#include "base/pci.h"

#include <glob.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define FIRST_GENERATION 2 // 2.5 GT/s, as a whole number

// The whole number that a file starts with, as in "16.0 GT/s PCIe", or 0.
static double read_number(const char *folder, const char *name)
{
    char text[2 * PATH_MAX];
    snprintf(text, sizeof text, "%s/%s", folder, name);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    const long number = fgets(text, sizeof text, file) ? strtol(text, NULL, 10) : 0;
    fclose(file);
    return (double)number;
}

// An idle link slows down, so this takes each link's greatest speed, and returns that of the slowest link on
// the way to the processor.
static double device_rate(const char *device)
{
    char folder[PATH_MAX];
    // A card that has only one lane moves its data another way, as over NVLink.
    if (!realpath(device, folder) || read_number(folder, "max_link_width") <= 1)
        return 0;
    double speed = read_number(folder, "max_link_speed"), lanes = read_number(folder, "current_link_width");
    for (char *slash = strrchr(folder, '/'); slash; slash = strrchr(folder, '/')) {
        *slash = '\0';
        const double port_speed = read_number(folder, "max_link_speed");
        const double port_lanes = read_number(folder, "current_link_width");
        // The emulated ports of a virtual machine claim one lane of the first generation, and limit nothing.
        if (port_speed > FIRST_GENERATION && port_lanes > 0) {
            speed = fmin(speed, port_speed);
            lanes = fmin(lanes, port_lanes);
        }
    }
    const double coding = speed < 8 ? 8.0 / 10 : 128.0 / 130;
    return speed * 1e9 * coding * lanes / 8;
}

double pci_link_rate(const char *pattern)
{
    glob_t devices = {0};
    double fastest = 0;
    if (glob(pattern, GLOB_NOSORT, NULL, &devices) == 0)
        for (size_t i = 0; i < devices.gl_pathc; i++)
            fastest = fmax(fastest, device_rate(devices.gl_pathv[i]));
    globfree(&devices);
    return fastest;
}
