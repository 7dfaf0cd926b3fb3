/*
 * ini_file.c - an INI file as people save it, through inih.
 *
 * inih is fed a line at a time from here, because by itself it would take the rest of a long line
 * for a new one, stop at a NUL, cut a heading at 49 bytes and never report an empty section.
 */
#include "broker/daemon/ini_file.h"

#include "proto/text.h"

#include <errno.h>
#include <ini.h>

#define BLANKS " \t"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
    FILE *file;
    struct ini_visitor *visitor;
    bool failed;
};

static char *trim(char *text)
{
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1]) != NULL)
        length--;
    text[length] = '\0';
    return text;
}

static void replace_with_space(char *text, const char *unseen)
{
    size_t size = strlen(unseen);
    while ((text = strstr(text, unseen)) != NULL) {
        *text++ = ' ';
        memmove(text, text + size - 1, strlen(text + size - 1) + 1);
    }
}

static bool is_blank_or_comment(const char *text)
{
    return strchr(";#", text[strspn(text, BLANKS)]) != NULL;
}

/* inih is left to cut "; comments" only. Told of these, it would take "read = #" for one. */
static char *cut_hash_comment(char *value)
{
    for (char *blank = value; (blank = strpbrk(blank, BLANKS)) != NULL; blank++) {
        if (blank[1] == '#') {
            *blank = '\0';
            break;
        }
    }
    value = trim(value);
    if (value[0] == '#' && strpbrk(value, BLANKS) != NULL)
        value[0] = '\0';
    return value;
}

/* The value without its quotes or comment; or NULL, with the problem set. */
static char *unwrap(char *value, struct problem *problem)
{
    if (value[0] != '"' && value[0] != '\'')
        return cut_hash_comment(value);
    char *closing = strchr(value + 1, value[0]);
    if (closing == NULL || !is_blank_or_comment(closing + 1)) {
        problem_set(problem, "a value that begins with a quote must end with it");
        return NULL;
    }
    *closing = '\0';
    return value + 1;
}

static bool visit_heading(struct ini_visitor *visitor, char *text)
{
    char *closing = strchr(text, ']');
    if (closing == NULL)
        return problem_set(visitor->problem, "the [ has no ]");
    if (!is_blank_or_comment(closing + 1))
        return problem_set(visitor->problem, "a heading needs a line of its own");
    *closing = '\0';

    char *name = trim(text + 1);
    const char *kind = strsep(&name, BLANKS);
    if (name == NULL)
        return visitor->heading(visitor, kind, "");
    name = unwrap(trim(name), visitor->problem);
    return name != NULL && visitor->heading(visitor, kind, name);
}

static bool check_encoding(struct span line, struct problem *problem)
{
    if (span_starts_with(line, span_of("\xff\xfe")) ||
        span_starts_with(line, span_of("\xfe\xff")) || memchr(line.data, '\0', line.size) != NULL)
        return problem_set(problem, "this is UTF-16, UTF-32 or no text at all; save it as UTF-8");
    if (memchr(line.data, '\r', line.size) != NULL)
        return problem_set(problem, "a line ends in CR alone; save the file with LF or CRLF");
    return true;
}

/* Read up to the line's end, and leave that out. */
static bool read_line(struct reader *reader, char *line)
{
    struct problem *problem = reader->visitor->problem;
    if (++reader->visitor->line > INI_FILE_MAX_LINES)
        return problem_set(problem, "a file has at most %d lines", INI_FILE_MAX_LINES);

    size_t length = 0;
    int byte;
    while ((byte = getc(reader->file)) != EOF && byte != '\n' && length <= INI_FILE_MAX_LINE)
        line[length++] = (char)byte;
    if (ferror(reader->file))
        return problem_set(problem, "cannot read it: %s", strerror(errno));
    while ((byte == EOF || byte == '\n') && length > 0 && line[length - 1] == '\r')
        length--;
    line[length] = '\0';

    if (!check_encoding((struct span){(uint8_t *)line, length}, problem))
        return false;
    return length <= INI_FILE_MAX_LINE ||
           problem_set(problem, "a line has at most %d bytes", INI_FILE_MAX_LINE);
}

/* inih's reader. A heading is dealt with here, and reaches inih as a blank line. */
static char *next_line(char *line, int capacity, void *context)
{
    (void)capacity; /* It is ini_max_line. */
    struct reader *reader = context;
    if (reader->failed || feof(reader->file))
        return NULL;
    reader->failed = !read_line(reader, line);
    if (reader->failed)
        return NULL;

    replace_with_space(line, BYTE_ORDER_MARK); /* On any line: files may have been joined. */
    replace_with_space(line, NO_BREAK_SPACE);  /* Text copied from a web page has them. */
    char *text = trim(line);
    if (text[0] == '[') {
        reader->failed = !visit_heading(reader->visitor, text);
        line[0] = '\0';
    }
    return line;
}

static bool visit_entry(struct ini_visitor *visitor, const char *key, const char *wrapped)
{
    char copy[INI_FILE_MAX_LINE + 1];
    snprintf(copy, sizeof(copy), "%s", wrapped);
    const char *value = unwrap(copy, visitor->problem);
    if (value == NULL)
        return false;
    if (!crier_text_is_plain(span_of(value)))
        return problem_set(visitor->problem, "the value has a control character, or is not UTF-8");
    return visitor->entry(visitor, key, value);
}

/* inih's handler. */
static int take_entry(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    struct reader *reader = context;
    reader->failed = !visit_entry(reader->visitor, key, value);
    return !reader->failed;
}

bool ini_file_read(const char *path, struct ini_visitor *visitor)
{
    struct reader reader = {.file = fopen(path, "re"), .visitor = visitor};
    if (reader.file == NULL)
        return problem_set(visitor->problem, "cannot open %s: %s", path, strerror(errno));

    ini_max_line = INI_FILE_MAX_LINE + 2; /* A CR, or the byte too many; and a NUL. */
    ini_allow_multiline = false;          /* An indented key is a key. */
    ini_stop_on_first_error = true;
    int bad_line = ini_parse_stream(next_line, &reader, take_entry, &reader);
    fclose(reader.file);

    if (!reader.failed && bad_line != 0)
        problem_set(visitor->problem, "expected KEY = VALUE, a [heading] or a comment");
    else if (!reader.failed && visitor->end(visitor))
        return true;
    return problem_at(visitor->problem, "%s:%d", path, visitor->line);
}
