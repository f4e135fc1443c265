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
    [COMMAND_COVARIANCE] = {"", "CUBE... -o OUT",
                            "Compute the band covariance matrix of a hyperspectral cube."},
    [COMMAND_INFO] = {"info", "CUBE", "Show what would be read, and how."},
    [COMMAND_DEVICES] = {"devices", "", "List the GPUs, the CPU kernel and the BLAS kernel."},
    [COMMAND_MERGE] = {"merge", "PART.hcs... -o OUT", "Join saved sums."},
    [COMMAND_PCA] = {"pca", "CUBE... [-k N] -o OUT.img",
                     "Compute principal components, or denoise with them."},
    [COMMAND_MNF] = {"mnf", "CUBE... [-k N] -o OUT.img", "Compute MNF components, or denoise with them."},
    [COMMAND_DETECT] = {"detect", "CUBE... [--method NAME] [--target FILE] -o OUT.img",
                        "Score every pixel as an anomaly or a target."},
    [COMMAND_CLASSIFY] = {"classify", "CUBE... --classes TRAINING -o MAP.tif", "Give every pixel a class."},
    [COMMAND_PLUME] = {"plume", "RADIANCE -o OUT.tif", "Map methane or another gas, and list its plumes."},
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
    {ROW("input", inputs, PATHS, JOBS, "FILE", "Name an input, as an argument without a flag does."),
     .heading = "Files", .tuning = true},
    {ROW("output", outputs, PATHS, JOBS, "FILE",
         "Write a result in the format of FILE's extension; '-' sends JSON to standard output. May be "
         "repeated. {name} stands for the input's name, and {parent} for its folder's."),
     .letter = 'o'},
    {ROW("preview", preview, PATH, MODELS | PLUME, "FILE.png", "Write a picture of the scores.")},
    {ROW("list", list, PATH, JOBS, "FILE",
         "Read inputs from FILE, one per line; '-' is standard input. FILE may also be a CSV table with a "
         "row of options for each cube."),
     .of_run = true},
    {ROW("config", config, CONFIG, ALL, "FILE", "Read settings from a .cfg file. Flags override them."),
     .letter = 'c', .flag_only = true},

    {ROW("bands", settings.bands, BANDS, JOBS, "LIST",
         "Use these bands, such as 1-100,120. Bands that the file marks bad are dropped by 'good', kept out "
         "of models by 'auto', and treated as data by 'all'."),
     .initial = "auto", .heading = "Bands and pixels"},
    {ROW("wavelengths", settings.wavelengths, WAVELENGTHS, JOBS, "LIST",
         "Use only bands in these ranges of nm, such as 400-1340,1450-1780. For plume, the default is "
         "2122-2485, or 500-1340,1500-1790,1950-2450 in a survey."),
     .initial = "all"},
    {ROW("lines", settings.lines, RANGE, CUBES, "A-B", "Use these lines."), .initial = "all"},
    {ROW("samples", settings.samples, RANGE, CUBES, "A-B", "Use these samples."), .initial = "all"},
    {ROW("nodata", settings.nodata, NODATA, CUBES, "LIST|none|header",
         "Treat these values as fill, in place of the file's own fill, valid range and mask. Add 'header' to "
         "the list to keep those, or 'none' to say that nothing else is fill."),
     .initial = "header"},
    {ROW("nodata-bands", settings.nodata_bands, WORD, CUBES, NULL,
         "Skip a pixel if any chosen band holds fill, or only if all do. The value 'header' means 'all' for "
         "PRISMA, and otherwise 'any'."),
     .initial = "header", .words = nodata_bands, .tuning = true},
    {ROW("valid-min", settings.valid_min, BOUND, CUBES, "V", "Treat stored values below V as invalid.")},
    {ROW("valid-max", settings.valid_max, BOUND, CUBES, "V", "Treat stored values above V as invalid.")},
    {ROW("mask", settings.mask, PATH, CUBES, "FILE",
         "Use only the pixels that are non-zero in this raster, or inside these polygons. FILE#NAME picks an "
         "array, and FILE#1-3 picks bands.")},
    {ROW("exclude", settings.exclude, PATHS, CUBES, "FILE",
         "Skip the pixels that this mask marks. May be repeated."),
     .replaces = true},
    {ROW("stats-exclude", settings.stats_exclude, PATHS, CUBES, "FILE",
         "Keep this mask's pixels out of the statistics, but score them. May be repeated."),
     .replaces = true},
    {ROW("no-align", settings.no_align, SWITCH, CUBES, NULL,
         "Match masks and classes pixel for pixel, ignoring their georeferencing."),
     .tuning = true},
    {ROW("variable", settings.variable, TEXT, CUBES, "NAME",
         "Read this array of a netCDF, HDF5, Zarr or MATLAB file.")},
    {ROW("band-axis", settings.band_axis, INTEGER, CUBES, "N",
         "Take the bands from this axis of the array, counted from 1."),
     .low = 1, .high = 3, .tuning = true},
    {ROW("reader", settings.reader, WORD, CUBES, NULL,
         "With 'gdal', read all pixels through GDAL, which is slower and gives the same values."),
     .initial = "auto", .words = readers, .tuning = true},

    {ROW("ddof", settings.ddof, INTEGER, JOBS & ~PLUME, "0|1", "Divide by the number of pixels minus this."),
     .initial = "1", .low = 0, .high = 1, .heading = "Statistics", .tuning = true},
    {ROW("scaled", settings.scaled, TOGGLE, JOBS, NULL,
         "Apply the file's gains, offsets and scale factor. By default, they are applied only if they differ "
         "between bands or pooled cubes, and --no-scaled prevents that. The plume command always applies "
         "them, and refuses --no-scaled where they change its map.")},
    {ROW("matrix", settings.matrix, WORD, MAIN | MERGE | PCA, NULL,
         "Write this matrix. For pca, 'correlation' standardises the bands."),
     .initial = "covariance", .words = matrix_names},
    {ROW("trim", settings.trim, REAL, MAIN | MODELS, "F",
         "Leave the most outlying fraction F of the pixels out of the statistics."),
     .initial = "0", .low = 0, .high = 0.99},
    {ROW("shrinkage", settings.shrinkage, REAL, JOBS, "A",
         "Replace the covariance C with (1 - A) C + A diag(C). For plume, 'auto' chooses A for each group."),
     .takes_auto = true, .initial = "0", .low = 0, .high = 1},
    {ROW("classes", settings.classes, PATH, MAIN | DETECT | CLASSIFY | PLUME, "FILE",
         "Compute separate statistics for each label of a raster, or of a vector file's FILE#FIELD. For "
         "classify, these are the training classes.")},
    {ROW("columns", settings.columns, INTEGER, MAIN | DETECT | PLUME, "N",
         "Compute separate statistics for each group of N columns; 0 makes one group. For plume, the default "
         "is 1."),
     .low = 0, .high = MAX_SIDE},
    {ROW("noise", settings.noise, WORD, MAIN | MERGE | MNF, NULL,
         "Estimate the noise from differences to this neighbour, or by regression between bands. For mnf, "
         "the default is 'lowerright', or 'regression' for a table of spectra."),
     .words = noise_names},

    {ROW("components", settings.components, INTEGER, MODELS, "N",
         "Keep the first N components. For detect and classify, work in N principal components."),
     .letter = 'k', .low = 1, .high = MAX_BANDS, .heading = "Components and detectors"},
    {ROW("variance", settings.variance, REAL, PCA, "F",
         "Keep the fewest components that hold this fraction of the variance."),
     .low = 0, .high = 1},
    {ROW("snr", settings.snr, BOUND, MNF, "S", "Keep the components whose eigenvalue is at least 1 + S.")},
    {ROW("denoise", settings.denoise, SWITCH, PCA | MNF, NULL,
         "Write the cube rebuilt from the kept components, instead of their scores.")},
    {ROW("whiten", settings.whiten, SWITCH, PCA, NULL, "Scale the scores to unit variance.")},
    {ROW("method", settings.method, WORD, DETECT | CLASSIFY, NULL,
         "Choose the detector: RX, matched filter, adaptive cosine estimator, spectral angle or constrained "
         "energy minimisation. For classify, choose 'gaussian' (its default) or 'mahalanobis'."),
     .initial = "rx", .words = method_names},
    {ROW("window", settings.window, WINDOWS, DETECT, "INNER,OUTER",
         "Run local RX, with the background between two square windows of these odd sizes.")},
    {ROW("local", settings.local, WORD, DETECT, NULL,
         "With 'mean', take only the mean from the window, and the covariance from the whole cube."),
     .initial = "covariance", .words = local_statistics, .tuning = true},
    {ROW("target", settings.targets, PATHS, DETECT, "FILE",
         "Look for the spectra in FILE, and write a band of scores for each. May be repeated."),
     .replaces = true},
    {ROW("best", settings.best, SWITCH, DETECT, NULL,
         "Write only the number of each pixel's best target, from 1, and its score.")},
    {ROW("target-units", settings.target_units, WORD, DETECT, NULL,
         "Say whether the target is in the cube's stored or scaled units."),
     .initial = "auto", .words = target_units, .tuning = true},
    {ROW("stats", settings.stats, PATH, MODELS, "FILE.hcs",
         "Use these saved sums instead of the cube's own statistics.")},
    {ROW("noise-stats", settings.noise_stats, PATH, MNF, "FILE.hcs", "Use these saved sums as the noise."),
     .tuning = true},
    {ROW("glt", settings.glt, PATH, MODELS | PLUME, "FILE",
         "Orthorectify the rasters with this geometry look-up table.")},
    {ROW("ortho", settings.ortho, SWITCH, MODELS | PLUME, NULL,
         "Orthorectify the rasters with the product's own table.")},

    {ROW("absorption", settings.absorption, PATH, PLUME, "FILE",
         "Use this unit absorption spectrum or radiance table instead of the installed methane table."),
     .heading = "Gas plumes"},
    {ROW("filter", settings.filter, WORD, PLUME, NULL,
         "Choose mag1c's sparse filter, the classic matched filter, its lognormal form, or the survey, which "
         "also outlines and weighs plumes."),
     .initial = "sparse", .words = filter_names},
    {ROW("iterations", settings.iterations, INTEGER, PLUME, "N", "Iterate the sparse filter N times."),
     .initial = "30", .low = 0, .high = 10000, .tuning = true},
    {ROW("albedo", settings.albedo, SWITCH, PLUME, NULL,
         "Divide by each pixel's brightness, as the sparse filter does by default."),
     .tuning = true},
    {ROW("noise-model", settings.noise_model, PATH, PLUME, "FILE",
         "Add uncertainty and sensitivity to the classic filter, from columns of nm, a, b and c.")},
    {ROW("pixel-size", settings.pixel_size, REAL, PLUME, "M",
         "Set a pixel's side in metres, for plume masses."),
     .low = 0.001, .high = 1e5},
    {ROW("wind", settings.wind, REAL, PLUME, "M_PER_S", "Set the wind speed, for emission rates."),
     .low = 0.01, .high = 100},
    {ROW("molar-mass", settings.molar_mass, REAL, PLUME, "G",
         "Set the molar mass in g/mol, for a gas other than methane."),
     .low = 1, .high = 1000},
    {ROW("sun-zenith", settings.sun_zenith, REAL, PLUME, "DEG",
         "Set the solar zenith angle, for a spaceborne sensor's air mass."),
     .low = 0, .high = MOST_ZENITH},
    {ROW("view-zenith", settings.view_zenith, REAL, PLUME, "DEG",
         "Set the view zenith angle, which is otherwise the product's or 0."),
     .low = 0, .high = MOST_ZENITH},
    {ROW("geometry", settings.geometry, PATH, PLUME, "FILE", "Take both angles from this EMIT OBS file.")},
    {ROW("no-air-mass", settings.no_air_mass, SWITCH, PLUME, NULL,
         "Do not correct the radiance table for the air mass.")},

    {ROW("pool", pool, SWITCH, MAIN | MODELS, NULL, "Compute one result or model over all the inputs."),
     .heading = "Pipelines", .of_run = true},
    {ROW("skip-existing", skip_existing, SWITCH, CUBES, NULL, "Skip inputs whose outputs exist.")},
    {ROW("overwrite", writing.overwrite, SWITCH, JOBS, NULL,
         "Let an output replace a raster that hsicov did not write.")},
    {ROW("sync", writing.sync, TOGGLE, JOBS, NULL,
         "Wait until every output is on disk. By default, hsicov waits only for those that replace a file, "
         "and with --no-sync for none."),
     .tuning = true},
    {ROW("checkpoint", checkpoint, PATH, MAIN, "FILE",
         "Save progress to FILE, and resume from it if it exists.")},
    {ROW("checkpoint-seconds", checkpoint_seconds, REAL, MAIN, "N", "Save a checkpoint this often."),
     .initial = "30", .low = 0, .high = 1e6, .tuning = true},
    {ROW("shard", settings.shard, SHARD, CUBES, "I/N",
         "Process every Nth cube of a batch, from the Ith. For a single or pooled covariance, sum part I of "
         "N of the lines, for merge to join.")},
    {ROW("partial", settings.partial, SWITCH, MERGE | MODELS, NULL,
         "Merge or use saved sums even if some shards are missing."),
     .tuning = true},

    {ROW("device", settings.device, DEVICE, ALL, "DEVICE",
         "Run on 'cpu', 'gpu', 'gpu:0,1' or 'gpu:all', with no fallback, or let 'auto' choose the fastest."),
     .initial = "auto", .heading = "Devices and budgets", .of_run = true},
    {ROW("memory", settings.memory, SIZE, JOBS, "SIZE",
         "Limit host memory, as in 64M or 2G. The default is 128M, or 1.5G with groups, or more if the job "
         "needs it.")},
    {ROW("gpu-memory", settings.gpu_memory, SIZE, CUBES & ~PLUME, "SIZE",
         "Limit memory on each GPU. The default is 512M, 1G for an array on the GPU, 1.5G with groups, or "
         "more if the job needs it."),
     .tuning = true},
    {ROW("threads", settings.threads, INTEGER, ALL, "N", "Use N threads instead of one per usable core."),
     .low = 1, .high = MAX_THREADS},
    {ROW("precision", settings.precision, WORD, CUBES & ~PLUME, NULL,
         "With 'single', accept an error of 1e-5 of the bands' spread, for speed on GPUs with slow FP64."),
     .initial = "double", .words = precisions, .tuning = true},
    {ROW("max-launch-ms", settings.max_launch_ms, REAL, CUBES & ~PLUME, "N",
         "Keep each GPU launch under N milliseconds."),
     .initial = "50", .low = 0.001, .high = 1e6, .tuning = true},
    {ROW("gpu-route", settings.gpu_route, WORD, CUBES & ~PLUME, NULL,
         "Choose how a GPU multiplies small integers and float32."),
     .initial = "auto", .words = routes, .tuning = true},
    {ROW("cpu-kernel", settings.cpu_kernel, WORD, (CUBES & ~PLUME) | DEVICES, NULL,
         "Choose the CPU's instruction set."),
     .initial = "auto", .words = kernel_names, .tuning = true},

    {ROW("quiet", quiet, SWITCH, ALL, NULL, "Show errors only."), .letter = 'q', .heading = "Messages",
     .of_run = true},
    {ROW("verbose", verbose, SWITCH, ALL, NULL, "Show the plan and the time of each stage."), .letter = 'v'},
    {ROW("print-config", print_config, SWITCH, ALL, NULL, "Print the settings in force as a .cfg file."),
     .flag_only = true, .tuning = true},
    {ROW("help", help, SWITCH, ALL, NULL,
         "Show this command's common options, or with --help all, every option that it takes."),
     .letter = 'h', .flag_only = true},
    {ROW("version", version, SWITCH, ALL, NULL, "Show the version."), .flag_only = true},
    {0},
};

_Static_assert(COUNT_OF(option_table) <= MAX_OPTIONS, "raise MAX_OPTIONS");
