/*
 * scratch.h - memory, text and files that last until the test ends.
 */
#ifndef CRIER_TESTS_SCRATCH_H
#define CRIER_TESTS_SCRATCH_H

#include <stdarg.h>
#include <stddef.h>

/* Zeroed. */
void *scratch_alloc(size_t size) __attribute__((returns_nonnull));

char *textf(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));
char *vtextf(const char *format, va_list args) __attribute__((format(printf, 1, 0)));

/* `text`, `count` times over. */
char *repeated(const char *text, size_t count);

/* A path in this test's own directory. Nothing is made there. */
const char *temp_path(const char *name);

/* A new, empty directory. */
const char *temp_dir(void);

/* Write `text` to temp_path(name), and return that path. */
const char *temp_file(const char *name, const char *text);

void write_file(const char *path, const void *bytes, size_t size);

/* All of a file, with a NUL after it. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

/* Absolute paths, from ones such as "broker/crierd" and "man/crier.1". */
const char *build_path(const char *relative);
const char *source_path(const char *relative);

/* For the runner. The end prints what the programs of failed tests wrote to stderr. */
void scratch_begin(void);
void scratch_end(void);

#endif
