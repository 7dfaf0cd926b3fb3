#include "tests/support/runner.h"

#include "tests/support/scratch.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_TESTS = 2048
};

static struct added_test {
    const TTest *test;
    int count;
} added[MAX_TESTS];
static size_t added_count;

/* Check reads this as each case is made. Its own 4 s are too few on a busy machine. */
__attribute__((constructor)) static void allow_slow_machines(void)
{
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
}

void runner_add(const TTest *test, int count)
{
    if (added_count == MAX_TESTS)
        abort();
    added[added_count++] = (struct added_test){test, count};
}

/* "tests/wire/cache.c" is the case "cache". */
static const char *case_name(const TTest *test)
{
    const char *file = basename(test->file);
    return textf("%.*s", (int)strcspn(file, "."), file);
}

int runner_run_added(const char *name)
{
    const char *only = getenv("ONLY");
    Suite *suite = suite_create(name);
    for (size_t i = 0; i < added_count; i++) {
        if (only != NULL && strstr(added[i].test->name, only) == NULL)
            continue;
        TCase *tcase = tcase_create(case_name(added[i].test));
        tcase_add_loop_test(tcase, added[i].test, 0, added[i].count);
        suite_add_tcase(suite, tcase);
    }
    return run_suite(suite);
}

int run_suite(Suite *suite)
{
    scratch_begin();
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int run = srunner_ntests_run(runner);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    scratch_end();

    if (run == 0) {
        puts("no test ran: is the name mistyped?");
        failed = run = 1;
    }
    printf("%d passed, %d failed\n", run - failed, failed);
    return failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char message[2048]; /* Check dies of a longer one. */
    va_list args;
    va_start(args, format);
    vsnprintf(message, sizeof(message), format, args);
    va_end(args);
    _ck_assert_failed(file, line, "Failed", "%s", message);
    abort();
}

void assert_contains_at(const char *file, int line, const char *text, const char *part, int wanted)
{
    if ((strstr(text, part) != NULL) != wanted)
        fail_at(file, line, "\"%s\" is %s:\n%s", part, wanted ? "not in" : "in", text);
}
