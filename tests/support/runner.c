/*
 * runner.c - running each test in a process of its own, several at a time.
 */
#include "tests/support/runner.h"

#include "tests/support/deadline.h"
#include "tests/support/scratch.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    MAX_TESTS = 2048,
    DEFAULT_JOBS = 4 /* Tests mostly wait, so the number of cores does not matter. */
};

struct tally {
    int passed, failed;
};

static struct added_test {
    const TTest *test;
    int count;
} added[MAX_TESTS];
static size_t added_count;

/* Check reads this as each case is made. Its default of 4 s is too short on a busy machine. */
__attribute__((constructor)) static void allow_slow_machines(void)
{
    setenv("CK_DEFAULT_TIMEOUT", "240", 0);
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

static bool is_chosen(const TTest *test)
{
    const char *only = getenv("ONLY"), *file = getenv("CK_RUN_CASE");
    return (only == NULL || strstr(test->name, only) != NULL) &&
           (file == NULL || strcmp(case_name(test), file) == 0);
}

static int print_totals(struct tally tally)
{
    scratch_end();
    if (tally.passed + tally.failed == 0) {
        puts("no test ran: is the name mistyped?");
        tally.failed = 1;
    }
    printf("%d passed, %d failed\n", tally.passed, tally.failed);
    return tally.failed == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

int run_suite(Suite *suite)
{
    scratch_begin();
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    struct tally tally = {.failed = srunner_ntests_failed(runner)};
    tally.passed = srunner_ntests_run(runner) - tally.failed;
    srunner_free(runner);
    return print_totals(tally);
}

/* Check runs a suite's tests one after another, so each test is given a suite of its own. */
static bool run_one(const TTest *test, int round)
{
    double began = seconds_now();
    Suite *suite = suite_create(test->name);
    TCase *tcase = tcase_create(case_name(test));
    tcase_add_loop_test(tcase, test, round, round + 1);
    suite_add_tcase(suite, tcase);
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_SILENT);

    bool passed = srunner_ntests_run(runner) == 1 && srunner_ntests_failed(runner) == 0;
    printf("%-4s %5.2f s  %s: %s [%d]\n", passed ? "ok" : "FAIL", seconds_now() - began,
           case_name(test), test->name, round);
    if (!passed) {
        TestResult *result = srunner_results(runner)[0];
        printf("%s:%d: %s\n", tr_lfile(result), tr_lno(result), tr_msg(result));
    }
    fflush(stdout);
    srunner_free(runner);
    return passed;
}

static void await_one(struct tally *tally)
{
    int status;
    if (wait(&status) > 0 && status == 0)
        tally->passed++;
    else
        tally->failed++;
}

int runner_run_added(void)
{
    const char *setting = getenv("JOBS");
    long jobs = setting != NULL ? strtol(setting, NULL, 10) : DEFAULT_JOBS;
    struct tally tally = {0};
    int started = 0;

    scratch_begin();
    for (const struct added_test *entry = added; entry < added + added_count; entry++) {
        for (int round = 0; round < entry->count && is_chosen(entry->test); round++) {
            if (fork() == 0)
                _exit(!run_one(entry->test, round));
            if (++started - tally.passed - tally.failed >= jobs)
                await_one(&tally);
        }
    }
    while (tally.passed + tally.failed < started)
        await_one(&tally);
    return print_totals(tally);
}

int runner_list(void)
{
    for (const struct added_test *entry = added; entry < added + added_count; entry++)
        for (int round = 0; round < entry->count && is_chosen(entry->test); round++)
            printf("%s %s %d\n", case_name(entry->test), entry->test->name, round);
    return EXIT_SUCCESS;
}

int runner_run_named(const char *file, const char *name, int round)
{
    struct tally tally = {0};
    scratch_begin();
    for (const struct added_test *entry = added; entry < added + added_count; entry++)
        if (strcmp(case_name(entry->test), file) == 0 && strcmp(entry->test->name, name) == 0)
            ++*(run_one(entry->test, round) ? &tally.passed : &tally.failed);
    return print_totals(tally);
}

void fail_at(const char *file, int line, const char *format, ...)
{
    char message[2048]; /* A longer message makes Check abort. */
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
