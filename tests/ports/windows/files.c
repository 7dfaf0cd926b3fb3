/*
 * files.c - POSIX's functions for files and text that Windows lacks.
 *
 * Wine's current drive is the root of Linux's files, so a Linux path means the same to both sides.
 */
#include <string.h>

#undef fopen

enum {
    MAX_LINE = 1 << 16
};

FILE *posix_fopen(const char *path, const char *mode)
{
    return fopen(path, (char[]){mode[0], 'b', '\0'});
}

char *mkdtemp(char *path)
{
    static unsigned attempts;
    char *suffix = path + strlen(path) - strlen("XXXXXX");
    do {
        LARGE_INTEGER now;
        QueryPerformanceCounter(&now);
        sprintf(suffix, "%06lx", (now.LowPart + attempts++) & 0xffffff);
        if (mkdir(path) == 0)
            return path;
    } while (errno == EEXIST);
    return NULL;
}

const char *basename(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash != NULL ? slash + 1 : path;
}

char *stpcpy(char *out, const char *text)
{
    size_t size = strlen(text);
    return (char *)memcpy(out, text, size + 1) + size;
}

char *strsep(char **rest, const char *separators)
{
    char *item = *rest;
    *rest = item != NULL ? strpbrk(item, separators) : NULL;
    if (*rest != NULL)
        *(*rest)++ = '\0';
    return item;
}

char *strndup(const char *text, size_t size)
{
    size = strnlen(text, size);
    char *copy = calloc(1, size + 1);
    return copy != NULL ? memcpy(copy, text, size) : NULL;
}

void *reallocarray(void *old, size_t count, size_t size)
{
    return realloc(old, count * size);
}

ssize_t getline(char **line, size_t *capacity, FILE *file)
{
    if (*line == NULL)
        *line = malloc(*capacity = MAX_LINE);
    return *line != NULL && fgets(*line, MAX_LINE, file) != NULL ? (ssize_t)strlen(*line) : -1;
}
