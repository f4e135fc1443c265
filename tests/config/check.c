// Which command takes what.
#include "tests/config/common.h"

#include <string.h>

static void each_command_takes_its_own(void **state)
{
    (void)state;
    const char *const commands[] = {"", "info", "merge", "pca", "mnf", "detect"};
    // A letter for each command that takes the flag; the main job is c, and mnf is n.
    const char *const cases[][2] = {
        {"--ddof 0", "cimpnd"},     {"--scaled", "cimpnd"},       {"--shrinkage 0.1", "cimpnd"},
        {"--list l", "cimpnd"},     {"--memory 1G", "cimpnd"},    {"--threads 2", "cimpnd"},
        {"--device cpu", "cimpnd"}, {"--no-pool", "cimpnd"},      {"--matrix inverse", "cim"},
        {"--partial", "m"},         {"--bands 1-3", "cipnd"},     {"--mask m", "cipnd"},
        {"--pool", "ci"},           {"--shard 1/2", "ci"},        {"--checkpoint c", "ci"},
        {"--classes c", "ci"},      {"--columns 2", "cid"},       {"--noise right", "cin"},
        {"--noise-stats n", "n"},   {"--stats s", "pnd"},         {"-k 3", "pn"},
        {"--method rx", "d"},       {"--gpu-memory 1G", "cipnd"},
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
    assert_refused("detect --method mf", "add --target");
    assert_refused("detect --method ace", "add --target");
    assert_refused("detect --target t", "--target is of no use to rx");
    assert_refused("--classes c --columns 2", "both form groups");
    assert_refused("--columns 1 --noise right", "use --noise lower");
    assert_refused("--columns 1 --noise lowerleft", "use --noise lower");
    assert_refused("mnf --noise none", "name a direction");
    assert_refused("-q -v", "--quiet contradicts --verbose");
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_command_takes_its_own),
        cmocka_unit_test(contradictions),
        SCRATCH_TEST(keys_are_checked_too),
        SCRATCH_TEST(verbosity_flags_replace_the_file),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
