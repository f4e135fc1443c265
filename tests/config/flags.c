// Command lines, and each kind of value.
#include "tests/config/common.h"

#include <math.h>
#include <string.h>

static void defaults(void **state)
{
    (void)state;
    Options o = accepted("");
    assert_true(o.settings.ddof == 1 && o.settings.max_launch_ms == 50 && o.checkpoint_seconds == 30 &&
                o.settings.shrinkage == 0);
    assert_true(o.settings.device.kind == DEVICE_AUTO && o.settings.method == MODEL_RX &&
                o.settings.precision == PRECISION_DOUBLE);
    assert_true(!memchr(o.given, true, sizeof o.given) && !o.settings.memory && !o.settings.threads &&
                !o.settings.components && !o.inputs.count);
}

static void spellings_of_a_flag(void **state)
{
    (void)state;
    Options o = accepted("a -oone -o two --output=three=3 b --output four -o - -qo five -o=six -- --pool -q");
    const char *outputs[] = {"one", "two", "three=3", "four", "-", "five", "six"};
    const char *inputs[] = {"a", "b", "--pool", "-q"};
    assert_int_equal(o.outputs.count, COUNT_OF(outputs));
    assert_int_equal(o.inputs.count, COUNT_OF(inputs));
    for (size_t i = 0; i < COUNT_OF(outputs); i++)
        assert_string_equal(o.outputs.items[i], outputs[i]);
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        assert_string_equal(o.inputs.items[i], inputs[i]);
    assert_true(o.quiet && !o.pool);
    options_free(&o);

    o = accepted("--pool --no-pool --scaled --skip-existing=false --ddof 1 --ddof 0 -h --version");
    assert_true(!o.pool && o.settings.scaled == TOGGLE_ON && !o.skip_existing && o.settings.ddof == 0 &&
                o.help && o.version);
}

static void commands(void **state)
{
    (void)state;
    const struct {
        const char *line;
        Command command;
        int inputs;
    } cases[] = {{"a", COMMAND_COVARIANCE, 1},       {"info a", COMMAND_INFO, 1},
                 {"devices", COMMAND_DEVICES, 0},    {"-v merge a b", COMMAND_MERGE, 2},
                 {"pca a", COMMAND_PCA, 1},          {"mnf pca", COMMAND_MNF, 1},
                 {"detect a", COMMAND_DETECT, 1},    {"a info", COMMAND_COVARIANCE, 2},
                 {"-- info", COMMAND_COVARIANCE, 1}, {"-o info", COMMAND_COVARIANCE, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Options o;
        Command command;
        Error error = {0};
        assert_ok(try_line(cases[i].line, &o, &command, &error), &error);
        assert_int_equal(command, cases[i].command);
        assert_int_equal(o.inputs.count, cases[i].inputs);
        options_free(&o);
    }
}

static void selections(void **state)
{
    (void)state;
    Options o = accepted("--bands 1-100,120 --wavelengths 400.5-1340,1450-1780 --lines 3-9 --samples 7 "
                         "--nodata -9999 --shard 2/5 --device gpu:1,0,1");
    assert_int_equal(o.settings.bands.count, 2);
    assert_memory_equal(o.settings.bands.ranges, ((Range[]){{1, 100}, {120, 120}}), 2 * sizeof(Range));
    assert_int_equal(o.settings.wavelengths.count, 2);
    assert_memory_equal(o.settings.wavelengths.intervals, ((Interval[]){{400.5, 1340}, {1450, 1780}}),
                        2 * sizeof(Interval));
    assert_true(o.settings.lines.first == 3 && o.settings.lines.last == 9 && o.settings.samples.first == 7 &&
                o.settings.samples.last == 7);
    assert_true(o.settings.nodata.kind == NODATA_VALUE && o.settings.nodata.fill.values[0] == -9999);
    assert_true(o.settings.shard.index == 2 && o.settings.shard.count == 5);
    assert_true(o.settings.device.kind == DEVICE_GPU && o.settings.device.gpu_count == 3);
    assert_memory_equal(o.settings.device.gpus, ((int[]){1, 0, 1}), 3 * sizeof(int));
    options_free(&o);

    o = accepted("--bands good --nodata none --device gpu:all");
    assert_true(o.settings.bands.good && !o.settings.bands.count && o.settings.nodata.kind == NODATA_NONE);
    assert_int_equal(o.settings.device.kind, DEVICE_ALL_GPUS);
    assert_true(accepted("--nodata 18446744073709551615").settings.nodata.fill.values[0] == UINT64_MAX);
    assert_true(accepted("--nodata -inf").settings.nodata.fill.values[0] == -INFINITY);
    assert_int_equal(accepted("--device CPU").settings.device.kind, DEVICE_CPU);
    assert_int_equal(accepted("--device gpu").settings.device.gpu_count, 0);
}

static void words(void **state)
{
    (void)state;
    Options o = accepted("--precision single --gpu-route fp64 --cpu-kernel avx512 --matrix Inverse "
                         "--noise lowerleft");
    assert_true(o.settings.precision == PRECISION_SINGLE && o.settings.gpu_route == ROUTE_CHOICE_FP64);
    assert_true(o.settings.cpu_kernel == KERNEL_AVX512 && o.settings.matrix == MATRIX_INVERSE &&
                o.settings.noise == NOISE_LOWER_LEFT);
    o = accepted("detect --method ace --target t.csv --gpu-route int8 --cpu-kernel amx");
    assert_true(o.settings.method == MODEL_ACE && o.settings.gpu_route == ROUTE_CHOICE_INT8 &&
                o.settings.cpu_kernel == KERNEL_AMX);
    options_free(&o);
}

static void sizes(void **state)
{
    (void)state;
    assert_int_equal(accepted("--memory 64M").settings.memory, 67108864);
    assert_int_equal(accepted("--memory 1.5g").settings.memory, 1610612736);
    assert_int_equal(accepted("--memory 8GiB").settings.memory, 8589934592);
    assert_int_equal(accepted("--memory 3kb").settings.memory, 3072);
    assert_int_equal(accepted("--gpu-memory 1TB").settings.gpu_memory, 1099511627776);
}

static void faults_are_named(void **state)
{
    (void)state;
    const char *const cases[][2] = {
        {"--treads 2", "unknown flag --treads; did you mean --threads?"},
        {"--dark d", "unknown flag --dark; --help lists the flags"},
        {"--no-such-thing", "; --help lists the flags"},
        {"--outputfile x", "did you mean --output?"},
        {"--mem 1G", "did you mean --memory?"},
        {"-output x", "did you mean --output?"},
        {"--no-scalde", "did you mean --no-scaled?"},
        {"--no-data 0", "did you mean --nodata?"},
        {"-z", "unknown flag -z"},
        {"--no-pool=true", "takes no value"},
        {"-o", "--output needs a value"},
        {"-o --pool", "--output needs a value"},
        {"-o -q", "--output needs a value"},
        {"--mask=", "--mask: the value is empty"},
        {"--config=", "--config: the value is empty"},
        {"--classes a --classes b", "--classes is given twice"},
        {"--bands 1 --bands 2", "--bands is given twice"},
        {"--matrix corelation", "did you mean correlation?"},
        {"--device gup", "did you mean gpu?"},
        {"--pool=maybe", "is not one of false, true"},
        {"--ddof 2", "--ddof: \"2\" will not do; give a whole number from 0 to 1"},
        {"--memory 64", "give a number and a unit"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(cases[i][0], cases[i][1]);
}

static void bad_values_are_refused(void **state)
{
    (void)state;
    const char *const cases[][10] = {
        {"threads", "0", "1025", "2.5", "2x", "4294967298", "nan"},
        {"shrinkage", "-0.1", "1.01", "0,5", "nan"},
        {"max-launch-ms", "0", "inf"},
        {"memory", "0M", "-1G", "1,5G", "M", "64MM", "64B", "1e30T", "nanG"},
        {"bands", "0-3", "5-2", "1,", ",1", "1--5", "1.5", "1-", "1;2", "4294967297"},
        {"wavelengths", "400", "900-400", "400-", "400-inf", "400,5-900", "-5-7"},
        {"lines", "0-5", "9-3", "1-5,7", "1:5", "1-99999999999999999999"},
        {"nodata", "abc", "-9999x", "1e99999"},
        {"shard", "0/4", "5/4", "1", "1/", "1/2/3"},
        {"device", "gpu:", "gpu:-1", "gpu:0,", "gpu:0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t j = 1; j < COUNT_OF(cases[i]) && cases[i][j]; j++) {
            char line[128], message[128];
            snprintf(line, sizeof line, "--%s=%s", cases[i][0], cases[i][j]);
            snprintf(message, sizeof message, "--%s: \"%s\"", cases[i][0], cases[i][j]);
            assert_refused(line, message);
        }
}

static void setting_by_name(void **state)
{
    (void)state;
    Options o;
    Error error = {0};
    options_init(&o);
    assert_ok(options_set(&o, "gpu_memory", "2 GiB", &error) &&
                  options_set(&o, "bands", "2 - 4, 6", &error) &&
                  options_set(&o, "skip-existing", "true", &error) && options_set(&o, "input", "a", &error) &&
                  options_set(&o, "input", "b", &error),
              &error);
    assert_false(options_set(&o, "bands", "1,x", &error));
    assert_true(o.settings.gpu_memory == 2 * GIB && o.skip_existing && o.inputs.count == 2);
    assert_true(o.settings.bands.count == 2 && o.settings.bands.ranges[0].last == 4);
    error = (Error){0};
    assert_false(options_set(&o, "gpu_memroy", "1G", &error));
    assert_contains(error.text, "did you mean gpu_memory?");
    options_free(&o);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults),
        cmocka_unit_test(spellings_of_a_flag),
        cmocka_unit_test(commands),
        cmocka_unit_test(selections),
        cmocka_unit_test(words),
        cmocka_unit_test(sizes),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(bad_values_are_refused),
        cmocka_unit_test(setting_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
