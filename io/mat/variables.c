#include "io/mat/variables.h"

#include "io/mat/elements.h"

#include <pthread.h>
#include <string.h>

enum { MAX_NESTING = 8 };

// libmatio reports some failures only through its log, which is the whole process's.
static _Thread_local char complaint[MESSAGE_BYTES / 2];

static void keep_complaint(int level, const char *text)
{
    if (level <= (MATIO_LOG_LEVEL_WARNING) && !*complaint)
        snprintf(complaint, sizeof complaint, "%s", text);
}

static void take_log(void)
{
    Mat_LogInitFunc("hsicov", (void *)keep_complaint); // `text` is not const in older versions
}

static bool report_damage(const char *path, Error *error)
{
    return FAIL(error, STATUS_FILE, "%s: libmatio cannot read it%s%s; copy the file again", path,
                *complaint ? ": " : "", complaint);
}

static mat_t *open_file(const char *path, int64_t checked_variable, Error *error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, take_log);
    *complaint = '\0';
    if (!mat5_check(path, checked_variable, error))
        return NULL;
    mat_t *file = Mat_Open(path, MAT_ACC_RDONLY);
    if (!file)
        report_damage(path, error);
    return file;
}

// Returns false for anything but an array of real numbers.
static bool describe(const matvar_t *variable, MatArray *array)
{
    static const SampleType types[] = {
        [MAT_C_DOUBLE] = TYPE_FLOAT64, [MAT_C_SINGLE] = TYPE_FLOAT32, [MAT_C_INT8] = TYPE_INT8,
        [MAT_C_UINT8] = TYPE_UINT8,    [MAT_C_INT16] = TYPE_INT16,    [MAT_C_UINT16] = TYPE_UINT16,
        [MAT_C_INT32] = TYPE_INT32,    [MAT_C_UINT32] = TYPE_UINT32,  [MAT_C_INT64] = TYPE_INT64,
        [MAT_C_UINT64] = TYPE_UINT64};
    const bool numeric = variable->class_type >= MAT_C_DOUBLE && variable->class_type <= MAT_C_UINT64;
    if (!numeric || variable->isComplex || !variable->dims || variable->rank > MAX_AXES)
        return false;
    array->type = types[variable->class_type];
    array->shape = (ArrayShape){.rank = variable->rank, .column_major = true};
    for (int i = 0; i < variable->rank; i++)
        array->shape.sizes[i] = (int64_t)variable->dims[i];
    return true;
}

static int64_t array_bytes(const MatArray *array)
{
    double bytes = (double)type_bytes(array->type);
    for (int i = 0; i < array->shape.rank; i++)
        bytes *= (double)array->shape.sizes[i];
    return bytes >= 0 && bytes < 0x1p46 ? (int64_t)bytes : INT64_C(1) << 46;
}

static bool is_one_structure(const matvar_t *variable)
{
    return variable->class_type == MAT_C_STRUCT && variable->data && variable->rank == 2 &&
           variable->dims[0] == 1 && variable->dims[1] == 1;
}

typedef struct {
    const MatArray **tail;
    int64_t variable, variable_bytes;
    Arena *arena;
    Error *error;
} MatListing;

static bool list_variable(MatListing *listing, matvar_t *variable, const char *path, int depth)
{
    MatArray array = {.path = path, .variable = listing->variable};
    if (describe(variable, &array)) {
        MatArray *kept = arena_copy(listing->arena, &array, 1, sizeof array, listing->error);
        if (!kept)
            return false;
        *listing->tail = kept;
        listing->tail = &kept->next;
        listing->variable_bytes += array_bytes(kept);
    }
    if (!is_one_structure(variable) || depth == MAX_NESTING)
        return true;
    char *const *names = Mat_VarGetStructFieldnames(variable);
    for (unsigned i = 0; names && i < Mat_VarGetNumberOfFields(variable); i++) {
        matvar_t *field = Mat_VarGetStructFieldByIndex(variable, i, 0);
        const char *inner = arena_format(listing->arena, listing->error, "%s/%s", path, names[i]);
        if (!inner || (field && !list_variable(listing, field, inner, depth + 1)))
            return false;
    }
    return true;
}

static bool list_top_variable(MatListing *listing, matvar_t *variable)
{
    // MATLAB keeps the insides of its objects in a variable with no name.
    if (!variable->name || !*variable->name)
        return true;
    const MatArray *const *first = listing->tail;
    const char *path = arena_format(listing->arena, listing->error, "%s", variable->name);
    listing->variable_bytes = 0;
    if (!path || !list_variable(listing, variable, path, 0))
        return false;
    for (const MatArray *array = *first; array; array = array->next)
        ((MatArray *)array)->variable_bytes = listing->variable_bytes;
    return true;
}

bool mat5_list(const char *path, const MatArray **first, Arena *arena, Error *error)
{
    mat_t *file = open_file(path, NO_VARIABLE, error);
    if (!file)
        return false;
    *first = NULL;
    MatListing listing = {.tail = first, .arena = arena, .error = error};
    bool ok = true;
    for (; ok; listing.variable++) {
        *complaint = '\0';
        matvar_t *variable = Mat_VarReadNextInfo(file);
        if (!variable)
            break;
        ok = list_top_variable(&listing, variable);
        Mat_VarFree(variable);
    }
    // A list that ended early could make another array seem the only cube.
    ok = ok && (!*complaint || report_damage(path, error));
    Mat_Close(file);
    return ok;
}

// `path` starts with the variable's own name.
static matvar_t *find_field(matvar_t *variable, const char *path)
{
    for (path = strchr(path, '/'); variable && path; path = strchr(path + 1, '/')) {
        char name[MESSAGE_BYTES];
        snprintf(name, sizeof name, "%.*s", (int)strcspn(path + 1, "/"), path + 1);
        variable = is_one_structure(variable) ? Mat_VarGetStructFieldByName(variable, name, 0) : NULL;
    }
    return variable;
}

static bool holds_array(const matvar_t *variable, const MatArray *array)
{
    MatArray found = {0};
    if (!variable || !variable->data || !describe(variable, &found))
        return false;
    return found.type == array->type && (int64_t)variable->nbytes == array_bytes(array) &&
           memcmp(found.shape.sizes, array->shape.sizes, sizeof found.shape.sizes) == 0;
}

const void *mat5_load(const char *path, const MatArray *array, matvar_t **variable, Error *error)
{
    *variable = NULL;
    mat_t *file = open_file(path, array->variable, error);
    if (!file)
        return NULL;
    for (int64_t i = 0; i < array->variable; i++)
        Mat_VarFree(Mat_VarReadNextInfo(file));
    *complaint = '\0';
    *variable = Mat_VarReadNext(file);
    const matvar_t *field = find_field(*variable, array->path);
    const bool ok = (holds_array(field, array) && !*complaint) || report_damage(path, error);
    Mat_Close(file);
    // The file may have shrunk meanwhile.
    return ok && mat5_check(path, NO_VARIABLE, error) ? field->data : NULL;
}
