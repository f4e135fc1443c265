#include "io/gdal/vector/geojson.h"

#include "base/numbers.h"
#include "io/common/file.h"

#include <inttypes.h>
#include <string.h>

#define KEY "\"coordinates\""

// Follows the lists that come after the key.
typedef struct {
    size_t matched; // characters of the key
    int depth;
} Scan;

// Returns false at anything but a number in a list of lists.
static bool take(Scan *scan, char c)
{
    if (scan->matched < strlen(KEY)) {
        scan->matched = c == KEY[scan->matched] ? scan->matched + 1 : c == *KEY;
        return true;
    }
    scan->depth += (c == '[') - (c == ']');
    if (scan->depth > 1)
        return strchr("[],0123456789.eE+- \t\r\n", c);
    if (scan->depth <= 0 && !strchr(": \t\r\n", c))
        *scan = (Scan){0};
    return true;
}

bool geojson_check_vertices(const char *path, Error *error)
{
    FileFacts facts;
    Bytes *file = file_require(path, &facts, error) ? file_open(path, error) : NULL;
    if (!file)
        return false;
    Scan scan = {0};
    char text[64 * KIB];
    for (int64_t done = 0; !error->status && done < facts.size; done += (int64_t)sizeof text) {
        const int64_t size = min64(facts.size - done, sizeof text);
        file->read(file, done, size, text, error);
        for (int64_t i = 0; !error->status && i < size; i++)
            if (!take(&scan, text[i]))
                error_set(error, STATUS_FILE,
                          "%s: the vertex at byte %" PRId64
                          " has a coordinate that is not a number; mend or remove its feature",
                          path, done + i + 1);
    }
    file->close(file);
    return !error->status;
}
