#include "config/table.h"

#include "core/cube.h"

enum {
    MAIN = 1 << COMMAND_COVARIANCE | 1 << COMMAND_INFO,
    DEVICES = 1 << COMMAND_DEVICES,
    MERGE = 1 << COMMAND_MERGE,
    PCA = 1 << COMMAND_PCA,
    MNF = 1 << COMMAND_MNF,
    DETECT = 1 << COMMAND_DETECT,
    CLASSIFY = 1 << COMMAND_CLASSIFY,
    PLUME = 1 << COMMAND_PLUME,
    MODELS = PCA | MNF | DETECT | CLASSIFY,
    CUBES = MAIN | MODELS | PLUME, // those that read pixels
    JOBS = CUBES | MERGE,
    ALL = JOBS | DEVICES,
};

const Usage usages[COMMAND_COUNT] = {
    [COMMAND_COVARIANCE] = {"", "CUBE... -o OUT", "The band covariance matrix of a hyperspectral cube."},
    [COMMAND_INFO] = {"info", "CUBE", "What would be read, and the plan under the budget."},
    [COMMAND_DEVICES] = {"devices", "", "The GPUs, the CPU kernel and the BLAS kernel."},
    [COMMAND_MERGE] = {"merge", "PART.hcs... -o OUT", "Joins saved sums."},
    [COMMAND_PCA] = {"pca", "CUBE... [-k N] -o OUT.img", "The principal components of every pixel."},
    [COMMAND_MNF] = {"mnf", "CUBE... [-k N] -o OUT.img",
                     "The minimum noise fraction components of every pixel."},
    [COMMAND_DETECT] = {"detect", "CUBE... [--method NAME] [--target FILE] -o OUT.img",
                        "An anomaly or target score for every pixel."},
    [COMMAND_CLASSIFY] = {"classify", "CUBE... --classes TRAINING -o MAP.tif", "The class of every pixel."},
    [COMMAND_PLUME] = {"plume", "RADIANCE -o OUT.tif",
                       "A map of methane or another gas, and a list of its plumes."},
};

// Each in the order of its enum.
const char *const device_names[] = {"auto", "cpu", "gpu", "gpu:all", NULL};
const char *const toggle_names[] = {"auto", "false", "true", NULL};
static const char *const readers[] = {"auto", "gdal", NULL};
static const char *const precisions[] = {"double", "single", NULL};
static const char *const nodata_bands[] = {"header", "any", "all", NULL};
static const char *const routes[] = {"auto", "int8", "fp64", NULL};
static const char *const local_statistics[] = {"covariance", "mean", NULL};
static const char *const target_units[] = {"auto", "stored", "scaled", NULL};

#define ROW(flag, field, type, taken_by, placeholder, text)                                                  \
    .name = (flag), .offset = offsetof(Options, field), .size = sizeof(((Options *)0)->field),               \
    .kind = KIND_##type, .commands = (taken_by), .value = (placeholder), .help = (text)

const Option option_table[] = {
    {ROW("input", inputs, PATHS, JOBS, "FILE", "An input; the same as naming it without a flag."),
     .heading = "Files", .tuning = true},
    {ROW("output", outputs, PATHS, JOBS, "FILE",
         "Where the result goes; may be repeated. The extension picks the format, and - is JSON on standard "
         "output. {name} stands for the input's name, and {parent} for its folder's."),
     .letter = 'o'},
    {ROW("preview", preview, PATH, MODELS | PLUME, "FILE.png",
         "A stretched picture of the scores, at most 2048 pixels a side; may hold {name}.")},
    {ROW("list", list, PATH, JOBS, "FILE",
         "Read inputs from FILE, one a line; - is standard input. In a table, the first line names options, "
         "input among them, and each row has one cube's values."),
     .of_run = true},
    {ROW("config", config, CONFIG, ALL, "FILE", "Read settings from a .cfg file. Flags replace them."),
     .letter = 'c', .flag_only = true},

    {ROW("bands", settings.bands, BANDS, JOBS, "LIST",
         "Bands to use, such as 1-100,120, or good for those that the file does not mark bad. With auto, bad "
         "bands cost no pixel and are in no model; with all, they are data."),
     .initial = "auto", .heading = "Bands and pixels"},
    {ROW("wavelengths", settings.wavelengths, WAVELENGTHS, JOBS, "LIST",
         "Wavelengths to use, in nm, such as 400-1340,1450-1780. With --bands, both must hold. For plume the "
         "default is 2122-2485, and for its survey 500-1340,1500-1790,1950-2450."),
     .initial = "all"},
    {ROW("lines", settings.lines, RANGE, CUBES, "A-B", "Lines to use."), .initial = "all"},
    {ROW("samples", settings.samples, RANGE, CUBES, "A-B", "Samples to use."), .initial = "all"},
    {ROW("nodata", settings.nodata, NODATA, CUBES, "LIST|none|header",
         "The values that mark a pixel as invalid, in place of the file's own fill, valid range and mask. "
         "header in the list keeps those, and none says that nothing else is fill."),
     .initial = "header"},
    {ROW("nodata-bands", settings.nodata_bands, WORD, CUBES, NULL,
         "Whether a pixel is invalid if any chosen band holds the fill, or only if all do. header is any, "
         "except for PRISMA."),
     .initial = "header", .words = nodata_bands, .tuning = true},
    {ROW("valid-min", settings.valid_min, BOUND, CUBES, "V", "Stored values below V are invalid.")},
    {ROW("valid-max", settings.valid_max, BOUND, CUBES, "V", "Stored values above V are invalid.")},
    {ROW("mask", settings.mask, PATH, CUBES, "FILE",
         "Use only the pixels that are non-zero in any band of FILE, or inside its polygons. FILE#NAME picks "
         "an array, and FILE#1-3 bands.")},
    {ROW("exclude", settings.exclude, PATHS, CUBES, "FILE",
         "Skip the pixels that are non-zero in any band of FILE; may be repeated."),
     .replaces = true},
    {ROW("stats-exclude", settings.stats_exclude, PATHS, CUBES, "FILE",
         "Keep those pixels out of the statistics, but score them; may be repeated."),
     .replaces = true},
    {ROW("no-align", settings.no_align, SWITCH, CUBES, NULL,
         "Take masks and classes pixel for pixel, whatever their georeferencing."),
     .tuning = true},
    {ROW("variable", settings.variable, TEXT, CUBES, "NAME",
         "The array to read from a netCDF, HDF5, Zarr or MATLAB file.")},
    {ROW("band-axis", settings.band_axis, INTEGER, CUBES, "N",
         "Which of that array's three axes holds the bands."),
     .low = 1, .high = 3, .tuning = true},
    {ROW("reader", settings.reader, WORD, CUBES, NULL,
         "gdal reads ENVI's pixels through GDAL too, which is slower and gives the same values."),
     .initial = "auto", .words = readers, .tuning = true},

    {ROW("ddof", settings.ddof, INTEGER, JOBS & ~PLUME, "0|1", "Divide by the number of pixels less this."),
     .initial = "1", .low = 0, .high = 1, .heading = "Statistics", .tuning = true},
    {ROW("scaled", settings.scaled, TOGGLE, JOBS, NULL,
         "Values are (stored x gain + offset) / reflectance scale factor. Without it, that is done where the "
         "bands or the pooled cubes differ in scale, unless --no-scaled is given. plume always does it.")},
    {ROW("matrix", settings.matrix, WORD, MAIN | MERGE | PCA, NULL,
         "The matrix to write. For pca, correlation standardises the bands."),
     .initial = "covariance", .words = matrix_names},
    {ROW("trim", settings.trim, REAL, MAIN | MODELS, "F",
         "Leave out of the statistics this share of the pixels: those that lie farthest out."),
     .initial = "0", .low = 0, .high = 0.99},
    {ROW("shrinkage", settings.shrinkage, REAL, JOBS, "A",
         "Use (1 - A) C + A diag(C) for the covariance C. For plume, auto chooses A for each group."),
     .takes_auto = true, .initial = "0", .low = 0, .high = 1},
    {ROW("classes", settings.classes, PATH, MAIN | DETECT | CLASSIFY | PLUME, "FILE",
         "One result for each non-zero label of this raster, or of a vector file's FILE#FIELD, which may "
         "hold names. For classify, the training.")},
    {ROW("columns", settings.columns, INTEGER, MAIN | DETECT | PLUME, "N",
         "Separate statistics for each group of N columns; 0 is one group. For plume the default is 1."),
     .low = 0, .high = MAX_SIDE},
    {ROW("noise", settings.noise, WORD, MAIN | MERGE | MNF, NULL,
         "Estimate noise as half the covariance of differences to this neighbour, or by regressing each band "
         "on the others. For mnf the default is lowerright, or regression for a table of pixels."),
     .words = noise_names},

    {ROW("components", settings.components, INTEGER, MODELS, "N",
         "Keep the first N components, instead of all. detect and classify work in that many principal "
         "components."),
     .letter = 'k', .low = 1, .high = MAX_BANDS, .heading = "Components and detectors"},
    {ROW("variance", settings.variance, REAL, PCA, "F",
         "Keep the fewest components that hold this share of the variance."),
     .low = 0, .high = 1},
    {ROW("snr", settings.snr, BOUND, MNF, "S", "Keep the components whose eigenvalue is at least 1 + S.")},
    {ROW("denoise", settings.denoise, SWITCH, PCA | MNF, NULL,
         "Write the cube rebuilt from the kept components, in place of their scores.")},
    {ROW("whiten", settings.whiten, SWITCH, PCA, NULL, "Give each component's scores a variance of 1.")},
    {ROW("method", settings.method, WORD, DETECT | CLASSIFY, NULL,
         "RX anomalies, the matched filter, the adaptive cosine estimator, the spectral angle, or "
         "constrained energy minimisation. classify takes gaussian, its default, or mahalanobis."),
     .initial = "rx", .words = method_names},
    {ROW("window", settings.window, WINDOWS, DETECT, "INNER,OUTER",
         "Local RX: a pixel's background lies between two square windows of these odd sizes.")},
    {ROW("local", settings.local, WORD, DETECT, NULL, "With mean, only the mean comes from the window."),
     .initial = "covariance", .words = local_statistics, .tuning = true},
    {ROW("target", settings.targets, PATHS, DETECT, "FILE",
         "The spectra to look for: one value a band, or wavelengths and values. Each gets a band of scores; "
         "may be repeated."),
     .replaces = true},
    {ROW("best", settings.best, SWITCH, DETECT, NULL,
         "Write only the number of each pixel's best target, from 1, and its score.")},
    {ROW("target-units", settings.target_units, WORD, DETECT, NULL,
         "Whether the target is in the cube's stored or scaled units. With auto, its size decides."),
     .initial = "auto", .words = target_units, .tuning = true},
    {ROW("stats", settings.stats, PATH, MODELS, "FILE.hcs", "Use these sums in place of the cube's own.")},
    {ROW("noise-stats", settings.noise_stats, PATH, MNF, "FILE.hcs", "Use these sums for the noise."),
     .tuning = true},
    {ROW("glt", settings.glt, PATH, MODELS | PLUME, "FILE",
         "Write rasters on the map of this geometry look-up table.")},
    {ROW("ortho", settings.ortho, SWITCH, MODELS | PLUME, NULL, "The same, with the product's own table.")},

    {ROW("absorption", settings.absorption, PATH, PLUME, "FILE",
         "The gas's unit absorption in two or three columns, or a radiance table like mag1c's, in place of "
         "the installed methane table."),
     .heading = "Gas plumes"},
    {ROW("filter", settings.filter, WORD, PLUME, NULL,
         "sparse is mag1c's. classic is the plain matched filter, and lognormal is that on the logarithms. "
         "survey also outlines and weighs the plumes, and is implied by an output that lists them."),
     .initial = "sparse", .words = filter_names},
    {ROW("iterations", settings.iterations, INTEGER, PLUME, "N", "Iterations of the sparse filter."),
     .initial = "30", .low = 0, .high = 10000, .tuning = true},
    {ROW("albedo", settings.albedo, SWITCH, PLUME, NULL,
         "Divide by each pixel's brightness. It is on for the sparse filter."),
     .tuning = true},
    {ROW("noise-model", settings.noise_model, PATH, PLUME, "FILE",
         "Columns of nm, a, b and c. Adds uncertainty and sensitivity to the classic filter.")},
    {ROW("pixel-size", settings.pixel_size, REAL, PLUME, "M",
         "The side of a pixel on the ground in metres, for a plume's mass, in place of the product's."),
     .low = 0.001, .high = 1e5},
    {ROW("wind", settings.wind, REAL, PLUME, "M_PER_S",
         "The speed of the wind, for a plume's emission rate."),
     .low = 0.01, .high = 100},
    {ROW("molar-mass", settings.molar_mass, REAL, PLUME, "G",
         "Of the gas of --absorption, in g/mol, if that is not methane."),
     .low = 1, .high = 1000},
    {ROW("sun-zenith", settings.sun_zenith, REAL, PLUME, "DEG",
         "The sun's angle from the zenith, for the air mass of a sensor in space, in place of the "
         "product's."),
     .low = 0, .high = MOST_ZENITH},
    {ROW("view-zenith", settings.view_zenith, REAL, PLUME, "DEG",
         "The sensor's angle from the zenith, in place of the product's or else 0."),
     .low = 0, .high = MOST_ZENITH},
    {ROW("geometry", settings.geometry, PATH, PLUME, "FILE",
         "Take both angles from this OBS file of EMIT; may hold {name}.")},
    {ROW("no-air-mass", settings.no_air_mass, SWITCH, PLUME, NULL,
         "Use the radiance table as it is, wherever the product says that the sun was.")},

    {ROW("pool", pool, SWITCH, MAIN | MODELS, NULL, "One result, or one model, over all inputs."),
     .heading = "Pipelines", .of_run = true},
    {ROW("skip-existing", skip_existing, SWITCH, CUBES, NULL, "Skip the inputs whose outputs exist.")},
    {ROW("overwrite", writing.overwrite, SWITCH, JOBS, NULL,
         "Let an output replace a raster that hsicov did not write.")},
    {ROW("sync", writing.sync, TOGGLE, JOBS, NULL,
         "Wait until the outputs and their names are on the disk. Without it, only an output that replaces a "
         "file is waited for; with --no-sync, none."),
     .tuning = true},
    {ROW("checkpoint", checkpoint, PATH, MAIN, "FILE",
         "Save the sums here during the run, and go on from them if it is run again.")},
    {ROW("checkpoint-seconds", checkpoint_seconds, REAL, MAIN, "N",
         "The time between checkpoints; 0 saves as often as it can."),
     .initial = "30", .low = 0, .high = 1e6, .tuning = true},
    {ROW("shard", settings.shard, SHARD, CUBES, "I/N",
         "Take every Nth cube of a batch from the Ith. Otherwise, for a covariance, take part I of N of the "
         "lines, for merge to join.")},
    {ROW("partial", settings.partial, SWITCH, MERGE | MODELS, NULL,
         "Use saved sums even if shards are missing."),
     .tuning = true},

    {ROW("device", settings.device, DEVICE, ALL, "DEVICE",
         "auto, cpu, gpu, gpu:0,1 or gpu:all. auto takes what finishes first; a named device never falls "
         "back."),
     .initial = "auto", .heading = "Devices and budgets", .of_run = true},
    {ROW("memory", settings.memory, SIZE, JOBS, "SIZE",
         "The most host memory to take, such as 64M or 2G. Without it, 128M, or 1.5G with groups, or what "
         "the job needs.")},
    {ROW("gpu-memory", settings.gpu_memory, SIZE, CUBES & ~PLUME, "SIZE",
         "The most memory to take on each GPU. Without it, 512M, 1G for an array that lies there, 1.5G with "
         "groups, or what the job needs."),
     .tuning = true},
    {ROW("threads", settings.threads, INTEGER, ALL, "N",
         "Threads to use, instead of one for each usable core."),
     .low = 1, .high = MAX_THREADS},
    {ROW("precision", settings.precision, WORD, CUBES & ~PLUME, NULL,
         "single is for cards with slow FP64, and is right to 1e-5 of the bands' spread."),
     .initial = "double", .words = precisions, .tuning = true},
    {ROW("max-launch-ms", settings.max_launch_ms, REAL, CUBES & ~PLUME, "N",
         "The longest that one GPU launch may be planned to run."),
     .initial = "50", .low = 0.001, .high = 1e6, .tuning = true},
    {ROW("gpu-route", settings.gpu_route, WORD, CUBES & ~PLUME, NULL,
         "How a GPU multiplies small integers and float32. Integers get the same bits by all."),
     .initial = "auto", .words = routes, .tuning = true},
    {ROW("cpu-kernel", settings.cpu_kernel, WORD, (CUBES & ~PLUME) | DEVICES, NULL,
         "The CPU's instruction set. For 8- and 16-bit integers all give the same bits."),
     .initial = "auto", .words = kernel_names, .tuning = true},

    {ROW("quiet", quiet, SWITCH, ALL, NULL, "Show errors only."), .letter = 'q', .heading = "Messages",
     .of_run = true},
    {ROW("verbose", verbose, SWITCH, ALL, NULL, "Show the plan and the time of each stage."), .letter = 'v'},
    {ROW("print-config", print_config, SWITCH, ALL, NULL, "Print the settings in force as a .cfg file."),
     .flag_only = true, .tuning = true},
    {ROW("help", help, SWITCH, ALL, NULL, "Show what most runs need; --help all shows the rest too."),
     .letter = 'h', .flag_only = true},
    {ROW("version", version, SWITCH, ALL, NULL, "Show the version."), .flag_only = true},
    {0},
};

_Static_assert(COUNT_OF(option_table) <= MAX_OPTIONS, "raise MAX_OPTIONS");
