// Which command takes what.
#include "tests/config/common.h"

#include <stdlib.h>
#include <string.h>

static void each_command_takes_its_own(void **state)
{
    (void)state;
    const char *const commands[] = {"", "info", "merge", "pca", "mnf", "detect"};
    // A letter for each command that takes the flag; the covariance is c, and mnf is n.
    const char *const cases[][2] = {
        {"--ddof 0", "cimpnd"},
        {"--scaled", "cimpnd"},
        {"--shrinkage 0.1", "cimpnd"},
        {"--list l", "cimpnd"},
        {"--memory 1G", "cimpnd"},
        {"--threads 2", "cimpnd"},
        {"--device cpu", "cimpnd"},
        {"--no-pool", "cimpnd"},
        {"--matrix correlation", "cimp"},
        {"--partial", "mpnd"},
        {"--overwrite", "cimpnd"},
        {"--bands 1-3", "cimpnd"},
        {"--mask m", "cipnd"},
        {"--pool", "cipnd"},
        {"--shard 1/2", "cipnd"},
        {"--checkpoint c", "ci"},
        {"--classes c", "cid"},
        {"--denoise", "pn"},
        {"--columns 2", "cid"},
        {"--noise regression", "cimn"},
        {"--noise-stats n", "n"},
        {"--stats s", "pnd"},
        {"-k 3", "pnd"},
        {"--variance 0.9", "p"},
        {"--snr 0", "n"},
        {"--method rx", "d"},
        {"--gpu-memory 1G", "cipnd"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        for (size_t j = 0; j < COUNT_OF(commands); j++) {
            char line[128];
            snprintf(line, sizeof line, "%s a -o b %s", commands[j], cases[i][0]);
            if (strchr(cases[i][1], "cimpnd"[j]))
                assert_accepted(line);
            else
                assert_refused(line, "is of no use to");
        }
}

static void contradictions(void **state)
{
    (void)state;
    assert_refused("pca -k 2 --variance 0.9", "choose one");
    assert_refused("mnf -k 2 --snr 0", "choose one");
    assert_refused("pca --variance 0", "keeps nothing");
    assert_refused("mnf --snr -1", "negative");
    assert_refused("pca --matrix inverse", "covariance or correlation");
    assert_refused("detect --method mf", "add --target");
    assert_refused("detect --method ace", "add --target");
    assert_refused("detect --target t", "--target is of no use to rx");
    assert_refused("--classes c --columns 2", "both form groups");
    assert_refused("--columns 1 --noise right", "use --noise lower");
    assert_refused("--columns 1 --noise lowerleft", "use --noise lower");
    assert_refused("mnf --noise none", "name a direction");
    assert_refused("pca --pool --shard 1/2", "cannot split the fitting");
    assert_refused("-q -v", "--quiet contradicts --verbose");
    assert_refused("--method rx", "of no use to a covariance; leave it out, or use it with hsicov detect");
    assert_refused("merge a --noise right", "regression");
    assert_accepted("--columns 1 --noise lower");
    assert_accepted("--columns 2 --noise right");
    assert_accepted("--mask a --exclude b");
}

static void keys_are_checked_too(void **state)
{
    (void)state;
    write_text("run.cfg", "ddof = 0;\nnoise_stats = \"dark.hcs\";\n");
    assert_refused("pca -c run.cfg", "run.cfg:2: noise_stats is of no use to hsicov pca");
    assert_accepted("mnf -c run.cfg");
    assert_accepted("info -c run.cfg");
    assert_accepted("devices -c run.cfg");
}

static void verbosity_flags_replace_the_file(void **state)
{
    (void)state;
    write_text("quiet.cfg", "quiet = true;");
    write_text("verbose.cfg", "verbose = true;");
    Options o = accepted("-v -c quiet.cfg");
    assert_true(o.verbose && !o.quiet);
    options_free(&o);
    o = accepted("-c verbose.cfg -q");
    assert_true(o.quiet && !o.verbose);
    options_free(&o);
    assert_refused("-c verbose.cfg -q -v", "contradicts");
}

static void the_library_refuses_an_option_when_it_is_set(void **state)
{
    (void)state;
    write_text("run.cfg", "ddof = 0;\ninput = \"a\";\ncomponents = 3;\n");
    const char *const cases[][3] = {{"method", "mf", "is of no use"},
                                    {"target", "t.csv", "is of no use"},
                                    {"checkpoint", "c.hcs", "takes no checkpoint"},
                                    {"config", "run.cfg", "run.cfg:3: components is of no use"}};
    Options o = accepted("--threads 2");
    char *before = printed_config(&o);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        assert_false(options_set_for_library(&o, COMMAND_COVARIANCE, cases[i][0], cases[i][1], &error));
        assert_contains(error.text, cases[i][2]);
        char *after = printed_config(&o);
        assert_string_equal(after, before);
        free(after);
    }
    free(before);
    assert_true(options_set_for_library(&o, COMMAND_COVARIANCE, "partial", "true", &(Error){0}) &&
                o.settings.partial);
    options_free(&o);
}

static void an_option_can_be_unset(void **state)
{
    (void)state;
    Options o = accepted("a --ddof 0 --bands 1-3 --mask m --device gpu:0,1 --scaled --nodata 7 --threads 2");
    const char *const names[] = {"input", "ddof", "bands", "mask", "device", "scaled", "nodata", "method"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_true(options_unset(&o, names[i], &(Error){0}));
    assert_false(options_unset(&o, "doff", &(Error){0}));
    Options plain = accepted("--threads 2");
    char *got = printed_config(&o), *want = printed_config(&plain);
    assert_string_equal(got, want);
    assert_true(!o.inputs.count && !o.settings.mask);
    free(got);
    free(want);
    options_free(&o);
    options_free(&plain);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_takes_its_own),
        cmocka_unit_test(contradictions),
        SCRATCH_TEST(the_library_refuses_an_option_when_it_is_set),
        cmocka_unit_test(an_option_can_be_unset),
        SCRATCH_TEST(keys_are_checked_too),
        SCRATCH_TEST(verbosity_flags_replace_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
