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

// GDAL holds a feature as a tree of JSON objects, which takes this much for each vertex's list and numbers.
enum { LIST_BYTES = 400, VALUE_BYTES = 160 };

// A feature is an object in a list of the outermost object, under "features". Anything else is held whole.
typedef struct {
    int braces;
    bool in_text, escaped, in_features;
    size_t matched; // characters of that key
    int64_t bytes, most;
} Tree;

static void count_tree_bytes(Tree *tree, char c)
{
    static const char key[] = "\"features\"";
    tree->matched = tree->braces == 1 && c == key[tree->matched] ? tree->matched + 1 : c == *key;
    tree->in_features |= tree->matched == strlen(key);
    tree->matched %= strlen(key);
    tree->in_text ^= c == '"' && !tree->escaped;
    tree->escaped = c == '\\' && !tree->escaped;
    if (tree->in_text)
        return;
    tree->braces += (c == '{') - (c == '}');
    tree->bytes += (c == '[') * LIST_BYTES + (c == ',') * VALUE_BYTES;
    tree->most = max64(tree->most, tree->bytes);
    if (tree->in_features && tree->braces <= 1)
        tree->bytes = 0;
}

// Returns false at anything but a number in a list of lists.
static bool scan_coordinates(Scan *scan, char c)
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

bool geojson_inspect(const char *path, int64_t *bytes, Error *error)
{
    FileFacts facts;
    Bytes *file = file_require(path, &facts, error) ? file_open(path, error) : NULL;
    if (!file)
        return false;
    Scan scan = {0};
    Tree tree = {0};
    char text[64 * KIB];
    for (int64_t done = 0; !error->status && done < facts.size; done += (int64_t)sizeof text) {
        const int64_t size = min64(facts.size - done, sizeof text);
        file->read(file, done, size, text, error);
        for (int64_t i = 0; !error->status && i < size; i++) {
            count_tree_bytes(&tree, text[i]);
            if (!scan_coordinates(&scan, text[i]))
                error_set(error, STATUS_FILE,
                          "%s: the vertex at byte %" PRId64
                          " has a coordinate that is not a number; mend or remove its feature",
                          path, done + i + 1);
        }
    }
    file->close(file);
    *bytes = tree.most;
    return !error->status;
}
