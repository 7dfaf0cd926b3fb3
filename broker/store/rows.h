/*
 * rows.h - cached messages as rows of the data file.
 *
 * In memory an expiry time uses the monotonic clock, which a reboot resets. On disk it uses the
 * wall clock. `epoch_us` is the current difference: wall clock minus monotonic clock.
 */
#ifndef CRIER_BROKER_ROWS_H
#define CRIER_BROKER_ROWS_H

#include "broker/store/recent.h"

#include <sqlite3.h>

/* `cache` and `appended` have these columns. Parameters are numbered from 1 in this order. */
enum column {
    COLUMN_TOPIC,
    COLUMN_ARGS,
    COLUMN_EXPIRES_MS,
    COLUMN_CHECKSUM,
    COLUMN_SENDER,
    COLUMN_VERSION,
    COLUMN_TIME_MS,
    COLUMN_COUNT
};

enum statement {
    BEGIN,
    COMMIT,
    PUT_FIRST,
    PUT_MANY_FIRST,
    PUT_APPENDED,
    TRIM_FIRST,
    TRIM_APPENDED,
    PUT_FLOOR,
    PUT_RECENT,
    TRIM_RECENT,
    STATEMENT_COUNT
};

struct rows {
    sqlite3 *db;
    sqlite3_stmt *statements[STATEMENT_COUNT];
    uint64_t version_floor; /* The file has this floor, or with 0 none. */
    uint64_t floor_at_open; /* It had this one when it was opened. */
    char problem[160];      /* This is why the last write failed, or empty if it succeeded. */

    struct recent recent;
    size_t max_recent;          /* When `recent` costs more, its oldest groups are applied. */
    struct crier_buffer packed; /* A group is built here. */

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
    bool is_last; /* It applies all recent changes, so that the next start need not. */
};

/* loader_open() is the counterpart of this. */
void rows_close(struct rows *rows);

/* Write the transaction durably, and set `problem`. This does not touch the broker. */
void rows_write(struct rows *rows, const struct transaction *transaction);

/* ---- For the loader. A failure is left in the database handle. ---- */

/* The file must have the current format. A second call does nothing. */
bool rows_prepare(struct rows *rows);

/* Within a transaction, apply and delete the recent groups before `kept`, or with NULL all. */
bool rows_apply_recent(struct rows *rows, const struct recent_group *kept);

bool *rows_may_have_appended(struct rows *rows, struct span topic);

/* `expires_ms` is 0 if the message never expires. */
int64_t rows_checksum_message(const struct disk_row *row, int64_t expires_ms);
int64_t rows_checksum_floor(uint64_t version_floor);
int64_t rows_checksum_group(int64_t id, struct span changes);

#endif
