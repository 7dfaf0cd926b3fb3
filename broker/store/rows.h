/*
 * rows.h - cache entries as rows of the data file.
 *
 * In memory an expiry is on the monotonic clock, which a reboot resets; on disk it is on the wall
 * clock. `epoch_us` is the wall clock minus the monotonic one, taken just now.
 */
#ifndef CRIER_BROKER_ROWS_H
#define CRIER_BROKER_ROWS_H

#include "broker/core/journal.h"

#include <sqlite3.h>

struct rows {
    sqlite3 *db;
    sqlite3_stmt *store, *remove;
    char problem[160]; /* Of the last write; empty if it succeeded. */
};

/* Open the file and put its entries in the cache. Logs a failure; close the rows even then. */
bool rows_open(struct rows *rows, struct broker *broker, const char *path, int64_t epoch_us);
void rows_close(struct rows *rows);

/* One transaction, which is on the disk when this returns. Sets `problem`. Needs no broker. */
void rows_write(struct rows *rows, const struct changes *batch, int64_t epoch_us);

#endif
