/*
 * ini_file.h - an INI file as headings and entries. It knows none of crierd's keys.
 */
#ifndef CRIER_DAEMON_INI_FILE_H
#define CRIER_DAEMON_INI_FILE_H

#include "broker/daemon/problem.h"

enum {
    INI_FILE_MAX_LINE = 8192, /* Bytes. */
    INI_FILE_MAX_LINES = 1000000,
};

/* A callback that returns false has set the problem, and ends the reading. */
struct ini_visitor {
    /* "[user ann]" has the kind "user" and the name "ann"; the name may be empty. */
    bool (*heading)(struct ini_visitor *visitor, const char *kind, const char *name);
    bool (*entry)(struct ini_visitor *visitor, const char *key, const char *value);
    bool (*end)(struct ini_visitor *visitor);
    struct problem *problem;
    int line; /* The one being read, which a problem names. A failing callback may change it. */
};

/* A problem begins with the path and the line, and never quotes the line: it may hold a token. */
bool ini_file_read(const char *path, struct ini_visitor *visitor);

#endif
