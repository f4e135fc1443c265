#include "engine/input/identity.h"

#include "base/hash.h"
#include "base/redact.h"
#include "io/common/watch.h"
#include "io/source.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static uint64_t hash_text(uint64_t hash, const char *text)
{
    return text ? hash_bytes(hash, text, strlen(text) + 1) : hash;
}

static uint64_t stamp_files(uint64_t hash, const Source *source)
{
    for (int64_t i = 0; source && i < source->cube.file_count; i++)
        hash = file_hash_size_and_time(hash, source->cube.files[i]);
    return hash;
}

// An ENVI header is hashed too, as the same bytes are other pixels under another header.
static uint64_t hash_header(uint64_t hash, const Cube *cube)
{
    const bool has_header = cube->file_count > 1 && strncmp(cube->format, "ENVI", strlen("ENVI")) == 0;
    FILE *header = has_header ? fopen(cube->files[1], "rbe") : NULL;
    if (!header)
        return hash;
    char piece[4 * KIB];
    for (size_t size; (size = fread(piece, 1, sizeof piece, header));)
        hash = hash_bytes(hash, piece, size);
    fclose(header);
    return hash;
}

bool identify_input(const Input *input, Shard shard, Coverage *part, Error *error)
{
    const Cube *cube = &input->source->cube;
    uint64_t fingerprint = 0;
    if (!source_fingerprint(input->source, &fingerprint, error))
        return false;
    // The name tells apart scenes that differ only where the fingerprint does not look. The folder is left
    // out, as it differs among a cluster's machines.
    char real[PATH_MAX];
    const char *file = realpath(cube->files[0], real) ? real : cube->files[0];
    // A URL that has been signed again still names the same cube.
    char *redacted = redact_copy(&file);
    const char *slash = strrchr(file, '/');
    part->identity = hash_text(hash_text(fingerprint, slash ? slash + 1 : file), cube->variable) | 1;
    free(redacted);

    part->selection = hash_header(validity_hash(cube, &input->selection.nodata), cube);
    // Releases before 2.0 read such a cube as it is stored, so their windows hold other pixels.
    if (cube->turned)
        part->selection = hash_number(part->selection, 1);
    part->stamp = stamp_files(hash_number(hash_number(HASH_START, shard.index), shard.count), input->source);
    // A run cannot go on from sums that took its bad bands for data, or the reverse.
    for (int64_t i = 0; input->selection.good && i < input->header.bands; i++)
        if (!input->selection.good[input->header.source_bands[i]])
            part->stamp = hash_number(part->stamp, i);
    for (int64_t i = 0; i < input->layers.count; i++)
        part->stamp = stamp_files(part->stamp, input->layers.items[i].source);
    return layers_hash(&input->selection.layers, &part->selection, error);
}
