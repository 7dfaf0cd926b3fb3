/*
 * rows.h - cached messages as rows of the data file.
 *
 * In memory an expiry time uses the monotonic clock, which a reboot resets. On disk it uses the
 * wall clock. `epoch_us` is the current difference: wall clock minus monotonic clock.
 */
#ifndef CRIER_BROKER_ROWS_H
#define CRIER_BROKER_ROWS_H

#include "broker/core/backend.h"

#include <sqlite3.h>

enum statement {
    BEGIN,
    COMMIT,
    PUT_FIRST,
    PUT_MANY_FIRST,
    PUT_APPENDED,
    TRIM_FIRST,
    TRIM_APPENDED,
    PUT_FLOOR,
    STATEMENT_COUNT
};

struct rows {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    uint64_t version_floor; /* The file has this floor, or with 0 none. */
    uint64_t floor_at_open; /* It had this one when it was opened. */
    char problem[160];      /* This is why the last write failed, or empty if it succeeded. */

    /*
     * This is indexed by a hash of the topic. Where it is false, `appended` has no row of that
     * topic, which saves a plain store one of its two statements. No element is ever cleared.
     */
    bool may_have_appended[1 << 16];
};

/* These changes are written together, with the floor that `struct disk` describes. */
struct transaction {
    const struct disk_row *changes;
    size_t count;
    uint64_t version_floor;
    int64_t epoch_us;
};

/* Load the file into the cache. A failure is logged, and still needs rows_close(). */
bool rows_open(struct rows *rows, struct broker *broker, const char *path, size_t cache_bytes,
               int64_t epoch_us);
void rows_close(struct rows *rows);

/* Write the transaction durably, and set `problem`. This does not touch the broker. */
void rows_write(struct rows *rows, const struct transaction *transaction);

#endif
