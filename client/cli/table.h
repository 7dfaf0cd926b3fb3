/*
 * table.h - a listing on stdout: a table for people, or with --json its rows as they are.
 */
#ifndef CRIER_CLI_TABLE_H
#define CRIER_CLI_TABLE_H

#include "client/cli/listing.h"

struct column {
    const char *title;
    const char *key;
    bool is_number;   /* Set to the right. */
    size_t max_width; /* 0: never cut. */
};

/* `columns` ends with one that has no title. Returns EXIT_NOTHING if there is no row. */
enum exit_status table_print(const struct listing *listing, const struct column *columns);

/* A value as a table shows it: a string bare, a boolean as yes or no, nil as "-". Free it. */
char *table_cell(const msgpack_object *value);

#endif
