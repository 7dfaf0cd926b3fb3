/*
 * dialect.c - what the text protocols share.
 */
#include "tests/bench/generator/dialect.h"

#include "tests/bench/harness/trial.h"

#include <stdarg.h>

enum {
    MAX_TEXT = 256
};

void put_text(struct crier_buffer *out, const char *format, ...)
{
    char text[MAX_TEXT];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(text, sizeof(text), format, arguments) >= MAX_TEXT)
        fail("a request is longer than %d bytes", MAX_TEXT);
    va_end(arguments);
    crier_buffer_append(out, span_of(text));
}

bool take_line(struct span *line, struct span *in)
{
    const uint8_t *end = memmem(in->data, in->size, "\r\n", 2);
    if (end == NULL)
        return false;
    *line = span_between(in->data, end);
    *in = span_skip(*in, line->size + 2);
    return true;
}
