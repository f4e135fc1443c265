#include "io/common/staged.h"
#include "base/numbers.h"
#include "tests/support.h"
#include "tests/write/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

// The linker sends the library's calls of open here, to play a file system without O_TMPFILE.
static bool refuse_unnamed;

int __wrap_open(const char *path, int flags, mode_t mode)
{
    if (!refuse_unnamed || (flags & O_TMPFILE) != O_TMPFILE)
        return openat(AT_FDCWD, path, flags, mode);
    errno = EOPNOTSUPP;
    return -1;
}

static void publish(const char *path, const char *text)
{
    Error error = {0};
    Staged *staged = staged_open(path, &error);
    assert_ok(staged, &error);
    fputs(text, staged_file(staged));
    assert_ok(staged_finish(staged, TOGGLE_OFF, &error) && staged_publish(staged, &error), &error);
    staged_close(staged);
}

static mode_t mode_of(const char *path)
{
    struct stat info;
    assert_int_equal(lstat(path, &info), 0);
    return info.st_mode;
}

static void the_earlier_file_stands_until_publishing(void **state)
{
    write_text("out", "earlier");
    for (int keep = 0; keep < 2; keep++) {
        Error error = {0};
        Staged *staged = staged_open("out", &error);
        assert_ok(staged, &error);
        FILE *file = staged_file(staged);
        fputs("later", file);
        assert_int_equal(ftell(file), 5);
        assert_int_equal(fseek(file, 0, SEEK_SET), 0);
        putc('L', file);
        assert_ok(staged_finish(staged, TOGGLE_OFF, &error), &error);
        assert_file_holds("out", "earlier");
        assert_int_equal(chdir("/"), 0);
        assert_ok(!keep || staged_publish(staged, &error), &error);
        staged_close(staged);
        assert_int_equal(chdir(*state), 0);
        assert_file_holds("out", keep ? "Later" : "earlier");
        assert_folder_holds("out");
    }
}

static void a_killed_process_leaves_nothing(void **state)
{
    (void)state;
    if (!folder_takes_unnamed_files())
        skip();
    write_text("out", "earlier");
    const pid_t child = fork();
    if (!child) {
        Error error = {0};
        Staged *staged = staged_open("out", &error);
        if (staged && fputs("later", staged_file(staged)) >= 0 && staged_finish(staged, TOGGLE_OFF, &error))
            raise(SIGKILL);
        _exit(1);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_true(WIFSIGNALED(status));
    assert_file_holds("out", "earlier");
    assert_folder_holds("out");
}

static void a_failed_write_is_named_and_never_published(void **state)
{
    (void)state;
    static const char zeros[200000];
    write_text("out", "earlier");
    // Within the stream's buffer, and past it.
    for (size_t size = 2000; size <= sizeof zeros; size *= 100) {
        Error error = {0};
        Staged *staged = staged_open("out", &error);
        assert_ok(staged, &error);
        limit_file_size(1000);
        fwrite(zeros, 1, size, staged_file(staged));
        const bool finished = staged_finish(staged, TOGGLE_OFF, &error);
        lift_file_size_limit();
        assert_false(finished);
        assert_contains(error.text, "out: cannot be written (File too large); raise the file size limit");
        assert_false(staged_publish(staged, &error));
        staged_close(staged);
    }
    assert_file_holds("out", "earlier");
    assert_folder_holds("out");
}

static void hopeless_paths_fail_at_open(void **state)
{
    (void)state;
    write_text("file", "");
    assert_int_equal(mkdir("folder", 0777) || mkfifo("pipe", 0666) || symlink("loop", "loop"), 0);
    char long_name[300] = "";
    memset(long_name, 'n', sizeof long_name - 1);
    const char *const cases[][2] = {
        {"absent/out", "create its folder"},
        {"folder", "not a folder"},
        {"folder/", "not a folder"},
        {"file/out", "Not a directory"},
        {"pipe", "ordinary file"},
        {"loop", "symbolic links"},
        {long_name, "too long"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        assert_null(staged_open(cases[i][0], &error));
        assert_int_equal(error.status, STATUS_FILE);
        assert_ptr_equal(strstr(error.text, cases[i][0]), error.text);
        assert_contains(error.text, cases[i][1]);
    }
    assert_folder_holds("file folder loop pipe");
}

static void missing_permission_fails_at_open(void **state)
{
    (void)state;
    write_text("read-only", "");
    assert_int_equal(chmod(".", 0777) || chmod("read-only", 0444) || mkdir("closed", 0555), 0);
    const uid_t user = geteuid(), nobody = 65534;
    if (!user && seteuid(nobody)) // root may write anywhere
        skip();
    Error file = {0}, folder = {0};
    staged_close(staged_open("read-only", &file));
    staged_close(staged_open("closed/out", &folder));
    assert_int_equal(seteuid(user), 0);
    assert_contains(file.text, "read-only: cannot be written (Permission denied)");
    assert_contains(folder.text, "closed/out: cannot be written (Permission denied)");
}

static void modes_follow_the_umask_or_the_earlier_file(void **state)
{
    (void)state;
    const mode_t usual = umask(027);
    publish("out", "first");
    umask(usual);
    assert_int_equal(mode_of("out"), S_IFREG | 0640);
    assert_int_equal(chmod("out", 0600), 0);
    publish("out", "second");
    assert_int_equal(mode_of("out"), S_IFREG | 0600);
}

static void a_symbolic_link_writes_its_target(void **state)
{
    (void)state;
    assert_int_equal(mkdir("folder", 0777) || symlink("folder/hop", "link") || symlink("real", "folder/hop"),
                     0);
    publish("link", "made");
    assert_file_holds("folder/real", "made");
    publish("link", "replaced");
    assert_file_holds("folder/real", "replaced");
    assert_true(S_ISLNK(mode_of("link")) && S_ISLNK(mode_of("folder/hop")));
}

static void a_pair_is_published_together_or_not_at_all(void **state)
{
    (void)state;
    write_text("data", "earlier");
    Error error = {0};
    Staged *data = staged_open("data", &error);
    assert_ok(data && staged_add_header(data, &error), &error);
    assert_int_equal(mkdir("data.hdr", 0777), 0);
    assert_false(staged_publish(data, &error));
    staged_close(data);
    assert_file_holds("data", "earlier");
    assert_folder_holds("data data.hdr");
}

int main(void)
{
    const struct CMUnitTest unnamed[] = {IN_SCRATCH(a_killed_process_leaves_nothing)};
    const struct CMUnitTest both[] = {
        IN_SCRATCH(the_earlier_file_stands_until_publishing),
        IN_SCRATCH(a_failed_write_is_named_and_never_published),
        IN_SCRATCH(hopeless_paths_fail_at_open),
        IN_SCRATCH(missing_permission_fails_at_open),
        IN_SCRATCH(modes_follow_the_umask_or_the_earlier_file),
        IN_SCRATCH(a_symbolic_link_writes_its_target),
        IN_SCRATCH(a_pair_is_published_together_or_not_at_all),
    };
    const int failed = cmocka_run_group_tests(unnamed, NULL, NULL) + cmocka_run_group_tests(both, NULL, NULL);
    refuse_unnamed = true;
    return failed + cmocka_run_group_tests_name("hidden names", both, NULL, NULL);
}
