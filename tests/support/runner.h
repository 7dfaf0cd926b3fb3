/*
 * runner.h - Check tests that add themselves to the suite, so that none is written and never run.
 *
 *     TEST(pull_takes_the_message_out)
 *     {
 *         ck_assert(...);
 *     }
 *
 * The library supplies main(). A source file is one Check case: CK_RUN_CASE=cache runs the tests
 * of cache.c, and ONLY=pull those whose names contain "pull". Four tests run at a time (JOBS=1
 * changes that), so they share no port or file. The argument --list prints a line for each test,
 * and the three words of such a line, as arguments, run that test alone.
 */
#ifndef CRIER_TESTS_RUNNER_H
#define CRIER_TESTS_RUNNER_H

#include <check.h>
#include <string.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define TEST(name) TEST_EACH(name, 1)

/* Runs `count` times, each in a fresh process, with `_i` going up from 0. */
#define TEST_EACH(name, count)                                \
    static const TTest *name;                                 \
    __attribute__((constructor)) static void add_##name(void) \
    {                                                         \
        runner_add(name, (int)(count));                       \
    }                                                         \
    START_TEST(name)

#define assert_contains(text, part) assert_contains_at(__FILE__, __LINE__, text, part, 1)
#define assert_lacks(text, part) assert_contains_at(__FILE__, __LINE__, text, part, 0)

/* Run and free a suite that a program's own main() has built. Returns the exit status. */
int run_suite(Suite *suite);

/* ---- Used by the macros and main() ---- */

void runner_add(const TTest *test, int count);
int runner_run_added(void);
int runner_list(void);
int runner_run_named(const char *file, const char *name, int round);
void assert_contains_at(const char *file, int line, const char *text, const char *part, int wanted);

/* Fail the test, blaming the line that called a helper. */
_Noreturn void fail_at(const char *file, int line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Use this in helpers and loops, because ck_assert_msg() writes to a file whenever it passes. */
#define require(condition, ...) ((condition) ? (void)0 : fail_at(__FILE__, __LINE__, __VA_ARGS__))

#endif
