/* libhsicov: the band covariance of hyperspectral pixels, from files or from memory.
 *
 * A handle holds options and the sums of all the pixels given to it. One thread at a time may use a handle;
 * separate handles are independent. The library itself never prints or exits, though HDF5 may print.
 *
 * A function that returns int gives HSICOV_OK or an error number, and hsicov_message then says more. A call
 * that fails leaves the sums as they were. The names and numbers here will not change. */
#ifndef HSICOV_H
#define HSICOV_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct hsicov hsicov;

enum hsicov_error {
    HSICOV_OK = 0,
    HSICOV_ERROR_DATA = 1,    /* an input or an output failed, or the pixels give no result */
    HSICOV_ERROR_OPTIONS = 2, /* an option or an argument is wrong */
    HSICOV_ERROR_GPU = 3,     /* the GPU that was named is missing or failed */
    HSICOV_ERROR_CANCELLED = 4,
    HSICOV_ERROR_MEMORY = 5
};

/* ENVI's numbers, and one for signed bytes. */
enum hsicov_type {
    HSICOV_UINT8 = 1,
    HSICOV_INT16 = 2,
    HSICOV_INT32 = 3,
    HSICOV_FLOAT32 = 4,
    HSICOV_FLOAT64 = 5,
    HSICOV_UINT16 = 12,
    HSICOV_UINT32 = 13,
    HSICOV_INT64 = 14,
    HSICOV_UINT64 = 15,
    HSICOV_INT8 = 100,
    /* Only for pixels on a GPU. They are read as float32. */
    HSICOV_FLOAT16 = 101,
    HSICOV_BFLOAT16 = 102
};

enum hsicov_interleave { HSICOV_BSQ = 0, HSICOV_BIL = 1, HSICOV_BIP = 2 };

enum hsicov_level { HSICOV_WARNING = 1, HSICOV_NOTICE = 2, HSICOV_DETAIL = 3 };

enum hsicov_grouping { HSICOV_UNGROUPED = 0, HSICOV_BY_LABELS = 1, HSICOV_BY_COLUMNS = 2 };

/* What an HSICOV_ERROR_DATA is about. */
enum hsicov_reason {
    HSICOV_REASON_NONE = 0,  /* the last call gave no such error */
    HSICOV_REASON_FILE = 1,  /* a file could not be read or written */
    HSICOV_REASON_PIXELS = 2 /* the pixels give no result, or do not go with the others */
};

/* Values in memory, which are read in place. */
typedef struct hsicov_array {
    const void *values; /* at line 0, sample 0 and band 0; NULL for no array */
    enum hsicov_type type;
    int swapped;        /* non-zero if they are in the other byte order */
    int64_t strides[3]; /* in bytes, to the next line, sample and band; may be 0 or negative */
} hsicov_array;

/* A cube in a file or in memory. Start from all zeros. Nothing in it is needed after a call. */
typedef struct hsicov_cube {
    const char *path;
    int64_t lines, samples, bands; /* beside a path, the size of `mask` and `labels` */

    /* These describe a cube in memory, which has no path. Only `pixels` is required. */
    hsicov_array pixels;
    hsicov_array masked;              /* a byte for each value, non-zero where that is not data */
    const double *wavelengths, *fwhm; /* for each band, in nm */
    const double *gains, *offsets;    /* for each band; applied if they differ, or by the option `scaled` */

    /* These serve a file too. Each array has one band, and may be left out. */
    hsicov_array mask;   /* only the pixels that are non-zero here are used */
    hsicov_array labels; /* whole numbers: there is a group for each that is among the ids, even 0 */
    const int64_t *ids;  /* rising */
    int64_t id_count;
} hsicov_cube;

const char *hsicov_version(void);
const char *hsicov_strerror(int error);

hsicov *hsicov_new(void);         /* NULL when out of memory */
void hsicov_free(hsicov *handle); /* takes NULL */

/* Any function may be given a NULL handle. Those that return a status then give HSICOV_ERROR_OPTIONS. */

/* Why the last call failed, or "". Valid until the next call on the handle. */
const char *hsicov_message(const hsicov *handle);
enum hsicov_reason hsicov_last_reason(const hsicov *handle);

/* A stretch of a message that a client may spell in its own way. */
enum hsicov_term_kind {
    HSICOV_TERM_FLAG = 1, /* an option as the command spells it, and then a blank and any value: "-k 3" */
    HSICOV_TERM_POSITIONS = 2, /* bands, lines or samples that count from 1: "4" or "1-3,7" */
    HSICOV_TERM_PHRASE = 3     /* fixed words that suit only some clients: "hsicov plume" */
};

typedef struct hsicov_term {
    enum hsicov_term_kind kind;
    size_t start, end; /* in bytes of the message */
} hsicov_term;

/* The terms of hsicov_message, in order. The message callback may call this too, and then gets the terms of
 * its own text. They are valid for as long as that text is. */
const hsicov_term *hsicov_terms(const hsicov *handle, size_t *count);

/* Sets an option as the command line spells it: ("bands", "1-100"), ("scaled", "true"), ("config",
 * "run.cfg"). A NULL value puts it back to its default. An option that the library has no use for is refused.
 */
int hsicov_set(hsicov *handle, const char *name, const char *value);

/* Both callbacks are called on the thread that called the library, and must not use the handle, except for
 * hsicov_terms. NULL turns them off. `fraction` goes from 0 to 1 within a call; returning non-zero cancels
 * that call. */
void hsicov_on_progress(hsicov *handle, int (*progress)(void *user, double fraction), void *user);
void hsicov_on_message(hsicov *handle, void (*message)(void *user, int level, const char *text), void *user);

/* Stops the messages of the level HSICOV_DETAIL. Formatting them takes a good part of a very small call. */
void hsicov_omit_details(hsicov *handle);

/* Keeps pixels out of the statistics of later calls, as the option `stats-exclude` does. The array has their
 * lines and samples, and must last until it is replaced. NULL ends it. */
void hsicov_keep_out(hsicov *handle, const hsicov_array *pixels);

/* The pixels from memory of later calls lie on this CUDA device, aligned to their type, and so must the room
 * that an allocator gives. All else stays on the host. Work that is queued on `stream`, a cudaStream_t, comes
 * first, and a call returns once its own is done. A `card` of -1 ends this. */
void hsicov_on_gpu(hsicov *handle, int card, void *stream);
/* Calls on a GPU keep their working memory there for the next call of any handle. This frees it. */
void hsicov_free_gpu_memory(void);

/* A window of a cube, counted from 0. */
typedef struct hsicov_window {
    int64_t line, lines, sample, samples;
} hsicov_window;

/* Streams pixels that are not all in memory. While `lend` is set, the `pixels` and `masked` of an hsicov_cube
 * are only examples, which show the type and the order of the axes, and `token` is its `pixels.values`.
 * `lend` sets lent[0] and lent[1] to those two arrays for a window, in all its bands, and they must last
 * until its next call. It is called from any thread, but never from two at once. Returning non-zero fails the
 * run. */
typedef int (*hsicov_lender)(const void *token, const hsicov_window *window, hsicov_array lent[2]);
void hsicov_on_window(hsicov *handle, hsicov_lender lend);

/* Cancels the handle's call that is reading a cube, if there is one, even while a server keeps it waiting.
 * Any thread may call this. */
void hsicov_cancel(hsicov *handle);

/* Each of these adds pixels to those that the handle has. They must agree in their bands and settings, and no
 * pixel of a file may come twice. */
int hsicov_scan(hsicov *handle, const char *cube_path);
int hsicov_load(hsicov *handle, const char *hcs_path);
int hsicov_merge(hsicov *handle, const hsicov *other);
/* `values` are dense, in the machine's byte order, and are not needed after the call. */
int hsicov_add(hsicov *handle, const void *values, enum hsicov_type type, enum hsicov_interleave interleave,
               int64_t lines, int64_t samples, int64_t bands);
/* As hsicov_scan or hsicov_add, but pixels from memory may also differ in their type and labels. */
int hsicov_add_cube(hsicov *handle, const hsicov_cube *cube);
/* As hsicov_add_cube, and in the same reading adds the cube's noise to `noise`, whose option `noise` names
 * the neighbour. That handle's other options are not used. If `noise` refuses its sums, `handle` still keeps
 * the new pixels. */
int hsicov_add_with_noise(hsicov *handle, hsicov *noise, const hsicov_cube *cube);
/* As hsicov_merge, but if the other's pixels are all from memory, it is as if they had been added here. */
int hsicov_extend(hsicov *handle, const hsicov *other);
/* Adds one group of another handle, as if its pixels had come from memory with no labels. */
int hsicov_take_group(hsicov *handle, hsicov *other, int64_t group);

/* Adds `count` pixels from memory that have this mean, and this covariance with ddof 1. `like` gives their
 * bands: it is a cube of float64, whose values are not read. */
int hsicov_add_moments(hsicov *handle, const hsicov_cube *like, int64_t count, const double *mean,
                       const double *covariance);

/* The sums as the bytes of an .hcs file. Sets `*size` to their number, which `room` must reach, unless
 * `bytes` is NULL. */
int hsicov_to_bytes(hsicov *handle, void *bytes, size_t room, size_t *size);
/* Adds sums that hsicov_to_bytes gave, as hsicov_extend does. */
int hsicov_from_bytes(hsicov *handle, const void *bytes, size_t size);

/* Writes the format that the extension names: .hcs for the sums, or any format of the matrix. */
int hsicov_save(hsicov *handle, const char *path);

/* The shape of the result. Without `classes` or `columns` there is one group; before any pixels, both are 0.
 */
int hsicov_shape(hsicov *handle, int64_t *bands, int64_t *groups);
/* For each band of the result, its number in the cube, from 0, and its wavelength in nm or NaN. Both arrays
 * have room for `size`. */
int hsicov_bands(hsicov *handle, int64_t *numbers, double *wavelengths, size_t size);
int hsicov_grouped_by(hsicov *handle, enum hsicov_grouping *grouping);
/* Sends the message callback the warnings that hsicov_save gives: dead and costly bands, too few pixels. */
int hsicov_review(hsicov *handle);

/* `group` counts from 0. Its id is its label, or its first column. */
int hsicov_group_id(hsicov *handle, int64_t group, int64_t *id);
int hsicov_count(hsicov *handle, int64_t group, int64_t *count);
/* `size` is the number of doubles that there is room for: at least bands, and bands x bands. The matrix is
 * the one that the options ask for. Dead bands are NaN. */
int hsicov_mean(hsicov *handle, int64_t group, double *mean, size_t size);
int hsicov_matrix(hsicov *handle, int64_t group, double *matrix, size_t size);

/* Labelled arrays. Their attributes mean what they would mean in a netCDF file that is given by its path. */

enum hsicov_place {
    HSICOV_ATTRIBUTE = 0,
    HSICOV_COORDINATE = 1, /* along the bands */
    /* An attribute that a reader such as xarray has applied to the values. Two more entries tell of the file:
     * `source` is its name, and `dtype` has the type of its values. */
    HSICOV_ENCODING = 2
};

typedef struct hsicov_attribute {
    const char *name;
    enum hsicov_place place;
    const char *text;    /* NULL for numbers */
    const void *numbers; /* dense, aligned, and in the machine's byte order */
    enum hsicov_type type;
    int64_t count;
    const char *units; /* of a coordinate, or NULL */
} hsicov_attribute;

/* Gives the pixels from memory of all later calls their fill, valid range, sign, scale, wavelengths, widths
 * and good bands. The lists in an hsicov_cube come first. The attributes are copied, and replace earlier
 * ones. `band_dimension` is the name of the bands' dimension, or NULL. `GeoTransform` and `crs_wkt` place the
 * rasters that are written. */
int hsicov_set_attributes(hsicov *handle, const char *band_dimension, const hsicov_attribute *attributes,
                          size_t count);

enum hsicov_topic {
    HSICOV_TOPIC_NONE = 0,
    HSICOV_TOPIC_FILL = 1, /* and the sign */
    HSICOV_TOPIC_RANGE = 2,
    HSICOV_TOPIC_SCALE = 3,
    HSICOV_TOPIC_BANDS = 4,
    HSICOV_TOPIC_STORAGE = 5
};

/* What an entry of this name is about. One with no topic is ignored, unless it is the coordinate that is
 * named like the bands' dimension. */
enum hsicov_topic hsicov_topic_of(const char *name);

enum { HSICOV_MAX_FILL_VALUES = 16 };

typedef struct hsicov_validity {
    int other_sign; /* non-zero if signed integers stand for unsigned ones, or the reverse */
    int fill_count;
    double fill[HSICOV_MAX_FILL_VALUES];
    double min, max; /* infinite if there is none */
    /* Non-zero for floats with no `dtype` in their encoding. Arithmetic may have changed their units, so the
     * range is not applied. Check the values against it, or set the options valid-min and valid-max. */
    int range_in_doubt;
} hsicov_validity;

/* What the handle's attributes declare about values of this type. */
int hsicov_get_validity(hsicov *handle, enum hsicov_type type, hsicov_validity *validity);

enum { HSICOV_AXIS_UNNAMED = -1, HSICOV_AXIS_AMBIGUOUS = -2 };

/* The axis of the bands, from 0, by the names of an array's dimensions; or one of the two numbers above. */
int hsicov_band_axis(const char *const *names, const int64_t *sizes, int count);

/* The stored values of a file. Each call opens it anew, under the handle's options. */

typedef struct hsicov_band {
    double wavelength, fwhm; /* in nm, or NaN */
    double gain, offset;     /* a scaled value is stored x gain + offset */
    double good;             /* 0 if the file marks it bad, and else 1 */
} hsicov_band;

typedef struct hsicov_description {
    int64_t lines, samples, bands;
    enum hsicov_type type;
    enum hsicov_interleave interleave;
    int64_t chunk_lines;
    uint64_t stamp; /* differs once a local file has changed */
    int has_transform;
    int needs_flags;     /* `validity` cannot say what is invalid, and hsicov_read must flag it */
    double transform[6]; /* in GDAL's order */
    hsicov_validity validity;
    const char *wkt; /* or NULL; this and the list last as long as the handle */
    const hsicov_band *band_list;
} hsicov_description;

typedef struct hsicov_part {
    hsicov_window window;
    const int64_t *bands; /* rising, from 0 */
    int64_t band_count;
    uint64_t stamp;   /* the description's */
    void *values;     /* room for the part, which comes dense and in the file's interleave */
    uint8_t *invalid; /* NULL, or a 0 for each value; that of an invalid one becomes 1 */
} hsicov_part;

int hsicov_describe(hsicov *handle, const char *path, hsicov_description *description);
int hsicov_read(hsicov *handle, const char *path, const hsicov_part *part);

/* Models, and a value for each pixel. */

enum hsicov_task { HSICOV_PCA = 1, HSICOV_MNF = 2, HSICOV_DETECT = 3, HSICOV_PLUME = 4, HSICOV_CLASSIFY = 5 };

/* A handle that takes the options of that command, such as `components`, `method` and `denoise`. Those that
 * name saved sums or concern the files of rasters are refused. NULL for an unknown task too. */
hsicov *hsicov_new_for(enum hsicov_task task);

/* A model never changes, so several threads may use it at once, each with a handle of its own. */
typedef struct hsicov_model hsicov_model;

/* What a model is fitted to. Start from all zeros. */
typedef struct hsicov_training {
    hsicov *sums;
    /* For mnf: sums made with the option `noise`, or those of a dark frame. NULL asks for regression. */
    hsicov *noise;
    const double *target;    /* for a detector of targets, unless the option `target` names a file */
    size_t target_size;      /* the number of the cube's bands, or of the chosen ones */
    const hsicov_cube *cube; /* or NULL; the file of a target is resampled to the widths of its bands */
} hsicov_training;

/* From now on a training's `target` holds so many spectra, one after the other. */
void hsicov_set_target_count(hsicov *handle, int64_t count);

/* From now on a classifier's labels from 1 to `count` have these names, in messages and in the rasters that
 * are written. They are copied. A classifier is fitted to sums of classes, and its one score is the label. */
int hsicov_set_class_names(hsicov *handle, const char *const *names, size_t count);
/* The name of a group of the sums, or NULL if its label is only a number. It lasts until the sums change. */
int hsicov_group_name(hsicov *handle, int64_t group, const char **name);

int hsicov_fit(hsicov *handle, const hsicov_training *training, hsicov_model **model);
void hsicov_model_free(hsicov_model *model); /* takes NULL */

/* The number of scores that a model gives each pixel. */
int64_t hsicov_model_outputs(const hsicov_model *model);

/* The components of pca and mnf. A pixel x has the scores weights (x - mean). The model owns the arrays. */
typedef struct hsicov_components {
    int64_t count, bands, eigenvalue_count;
    const double *mean, *eigenvalues;
    const double *weights; /* count x bands */
    int scaled;            /* non-zero if they are of scaled values, as a denoised cube then is */
} hsicov_components;

int hsicov_get_components(hsicov *handle, const hsicov_model *model, hsicov_components *components);
/* Rebuilds pixels from their scores. `scores` is count x pixels, and `values` has room for bands x pixels. */
int hsicov_rebuild(hsicov *handle, const hsicov_model *model, const double *scores, int32_t pixels,
                   double *values);

/* As hsicov_rebuild, for scores of float32 or float64, whose strides are to the next pixel, unused, and to
 * the next component. `values` gets pixels x bands of the same type. */
int hsicov_rebuild_pixels(hsicov *handle, const hsicov_model *model, const hsicov_array *scores,
                          int64_t pixels, void *values);

/* An allocator is asked once in a call, on the caller's thread, for room for lines x samples x bands floats,
 * in that order. NULL fails the call. `names` may be NULL, and last only until it returns. A call that is
 * given no allocator writes the rasters that the option `output` names. */
typedef float *(*hsicov_allocator)(void *user, int64_t lines, int64_t samples, int64_t bands,
                                   const char *const *names);

/* The scores of each pixel, or with the option `denoise` the rebuilt cube. An invalid pixel is NaN. */
int hsicov_apply(hsicov *handle, const hsicov_model *model, const hsicov_cube *cube,
                 hsicov_allocator allocate, void *user);
/* Fits a model to the training's cube and applies it there, as the command does. The training has no sums. */
int hsicov_map(hsicov *handle, const hsicov_training *training, hsicov_allocator allocate, void *user);
/* The enhancement of a gas in ppm m, and then any further bands that the options ask for. */
int hsicov_plume(hsicov *handle, const hsicov_cube *cube, hsicov_allocator allocate, void *user);

/* What hsicov_map_gas takes beside the cube. Start from all zeros. */
typedef struct hsicov_gas {
    /* For a sensor with smile: the cube's samples x bands, in nm. Each may be NULL. */
    const double *wavelengths, *fwhm;
    /* The product that pixels in memory were read from, for its sun and its pixel size; or NULL. */
    const char *origin;
    /* If set, the option `filter` must be survey. It is asked once for room for the table of plumes, as rows
     * x fields doubles, even of 0 rows. Lines and samples count from 0 there. NULL fails the call. */
    double *(*allocate_table)(void *user, int64_t rows, int64_t fields, const char *const *names);
    void *user;
} hsicov_gas;

int hsicov_map_gas(hsicov *handle, const hsicov_cube *cube, const hsicov_gas *gas, hsicov_allocator allocate,
                   void *user);

#ifdef __cplusplus
}
#endif

#endif
