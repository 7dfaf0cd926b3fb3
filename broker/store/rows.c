/*
 * rows.c - cached messages as rows of the data file.
 *
 * A message that has no history before it goes into the table `cache`, where it overwrites the
 * topic's row in place and leaves the index alone. A message that adds to a history goes into
 * `appended`. So a topic's messages are its row in `cache`, if that is still kept, and then its
 * rows in `appended`. No row ever moves from one table to the other. Most changes first wait in a
 * third table: see recent.h.
 *
 * SQLite checks its own structure but not what a row holds, so a zeroed page in the middle of a
 * large value would pass. Each row therefore carries a checksum.
 */
#include "broker/store/rows.h"

#include "broker/store/datafile.h"

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* PUT_MANY_FIRST writes this many rows, and so opens the table and its index once for all. */
enum {
    MANY = 16
};

#define ONE_ROW "(?, ?, ?, ?, ?, ?, ?)"
#define FOUR_TIMES(rows) rows ", " rows ", " rows ", " rows
#define UPSERT(rows)                                                                          \
    ("INSERT OR FAIL INTO cache VALUES " rows " ON CONFLICT (topic) DO UPDATE SET "           \
     "args = excluded.args, expires_ms = excluded.expires_ms, checksum = excluded.checksum, " \
     "sender = excluded.sender, version = excluded.version, time_ms = excluded.time_ms")

bool *rows_may_have_appended(struct rows *rows, struct span topic)
{
    uint64_t hash = XXH3_64bits(topic.data, topic.size);
    return &rows->may_have_appended[hash % sizeof(rows->may_have_appended)];
}

/* ---- Checksums, which are part of the file format ---- */

int64_t rows_checksum_message(const struct disk_row *row, int64_t expires_ms)
{
    const struct stamp *stamp = &row->stamp;
    uint64_t seed = XXH3_64bits_withSeed(row->topic.data, row->topic.size, (uint64_t)expires_ms);
    bool is_from_format_1 = stamp->sender.size == 0 && stamp->version == 1 && stamp->time_ms == 0;
    if (!is_from_format_1)
        seed = XXH3_64bits_withSeed(stamp->sender.data, stamp->sender.size, seed + stamp->version) +
               stamp->time_ms;
    return (int64_t)XXH3_64bits_withSeed(row->args.data, row->args.size, seed);
}

int64_t rows_checksum_floor(uint64_t version_floor)
{
    return (int64_t)XXH3_64bits_withSeed("", 0, version_floor);
}

int64_t rows_checksum_group(int64_t id, struct span changes)
{
    return (int64_t)XXH3_64bits_withSeed(changes.data, changes.size, (uint64_t)id);
}

/* ---- Opening and closing ---- */

static bool run_sql(struct rows *rows, const char *sql)
{
    return sqlite3_exec(rows->db, sql, NULL, NULL, NULL) == SQLITE_OK;
}

bool rows_prepare(struct rows *rows)
{
    static const char *const sql[STATEMENT_COUNT] = {
        [BEGIN] = "BEGIN IMMEDIATE",
        [COMMIT] = "COMMIT",
        [PUT_FIRST] = UPSERT(ONE_ROW),
        [PUT_MANY_FIRST] = UPSERT(FOUR_TIMES(FOUR_TIMES(ONE_ROW))),
        [PUT_APPENDED] = ("REPLACE INTO appended VALUES " ONE_ROW),
        [TRIM_FIRST] = "DELETE FROM cache WHERE topic = ?1 AND version < ?2",
        [TRIM_APPENDED] = "DELETE FROM appended WHERE topic = ?1 AND version < ?2",
        [PUT_FLOOR] = "REPLACE INTO version_floor (rowid, version, checksum) VALUES (1, ?1, ?2)",
        [PUT_RECENT] = "REPLACE INTO recent VALUES (?1, ?2, ?3)",
        [TRIM_RECENT] = "DELETE FROM recent WHERE id < ?1",
    };
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        if (rows->statements[i] == NULL &&
            sqlite3_prepare_v2(rows->db, sql[i], -1, &rows->statements[i], NULL) != SQLITE_OK)
            return false;
    }
    return true;
}

void rows_close(struct rows *rows)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(rows->statements[i]);
    sqlite3_close(rows->db);
    recent_free(&rows->recent);
    crier_buffer_free(&rows->packed);
}

/* ---- Writing. Each function leaves its failure in the database handle. ---- */

static bool run_statement(sqlite3_stmt *statement)
{
    sqlite3_step(statement);
    return sqlite3_reset(statement) == SQLITE_OK;
}

static void bind_text(sqlite3_stmt *statement, int parameter, struct span text)
{
    /* SQLite would take a null pointer for NULL, and not for an empty text. */
    sqlite3_bind_text(statement, parameter, text.size > 0 ? (const char *)text.data : "",
                      (int)text.size, SQLITE_STATIC);
}

/* The statement must have parameters for exactly `count` rows, which expire by the wall clock. */
static bool put_messages(sqlite3_stmt *put, const struct disk_row *row, int count)
{
    for (int first = 1; first <= count * COLUMN_COUNT; first += COLUMN_COUNT, row++) {
        int64_t expires_ms = row->expiry != NEVER ? (int64_t)(row->expiry / 1000) : 0;
        bind_text(put, first + COLUMN_TOPIC, row->topic);
        sqlite3_bind_blob64(put, first + COLUMN_ARGS, row->args.data, row->args.size,
                            SQLITE_STATIC);
        if (expires_ms != 0)
            sqlite3_bind_int64(put, first + COLUMN_EXPIRES_MS, expires_ms);
        else
            sqlite3_bind_null(put, first + COLUMN_EXPIRES_MS);
        sqlite3_bind_int64(put, first + COLUMN_CHECKSUM, rows_checksum_message(row, expires_ms));
        bind_text(put, first + COLUMN_SENDER, row->stamp.sender);
        sqlite3_bind_int64(put, first + COLUMN_VERSION, (int64_t)row->stamp.version);
        sqlite3_bind_int64(put, first + COLUMN_TIME_MS, (int64_t)row->stamp.time_ms);
    }
    return run_statement(put);
}

/* Delete the topic's rows in one table whose versions are below `oldest_kept`. */
static bool trim_topic(sqlite3_stmt *trim, struct span topic, uint64_t oldest_kept)
{
    bind_text(trim, 1, topic);
    sqlite3_bind_int64(trim, 2, (int64_t)oldest_kept);
    return run_statement(trim);
}

/* After a failed write, a change may be applied twice, or after a newer one of its history. */
static bool apply_change(struct rows *rows, const struct disk_row *change)
{
    sqlite3_stmt **statements = rows->statements;
    bool is_removal = change->args.size == 0;
    bool is_first = is_plain_store(change);
    uint64_t oldest_kept = is_removal ? INT64_MAX : change->oldest_kept;

    /* A message that goes into `cache` must not stay in `appended` too. */
    bool *has_appended = rows_may_have_appended(rows, change->topic);
    if (*has_appended &&
        !trim_topic(statements[TRIM_APPENDED], change->topic, oldest_kept + is_first))
        return false;
    if (is_first)
        return put_messages(statements[PUT_FIRST], change, 1);
    *has_appended |= !is_removal;
    return trim_topic(statements[TRIM_FIRST], change->topic, oldest_kept) &&
           (is_removal || put_messages(statements[PUT_APPENDED], change, 1));
}

/* Returns whether MANY changes in a row each need no more than to be put into `cache`. */
static bool are_many_plain(struct rows *rows, const struct disk_row *changes, size_t count)
{
    for (size_t i = 0; i < MANY; i++) {
        if (i == count || !is_plain_store(&changes[i]) ||
            *rows_may_have_appended(rows, changes[i].topic))
            return false;
    }
    return true;
}

static bool apply_changes(struct rows *rows, const struct disk_row *changes, size_t count)
{
    if (are_many_plain(rows, changes, count))
        return put_messages(rows->statements[PUT_MANY_FIRST], changes, MANY);
    for (size_t i = 0; i < count; i++) {
        if (!apply_change(rows, &changes[i]))
            return false;
    }
    return true;
}

bool rows_apply_recent(struct rows *rows, const struct recent_group *kept)
{
    struct disk_row changes[MANY];
    size_t count = 0;
    for (const struct recent_group *group = rows->recent.first; group != kept;
         group = group->next) {
        for (size_t i = 0; i < group->count; i++) {
            if (!recent_take_if_needed(&changes[count], &rows->recent, &group->changes[i]))
                continue;
            count = (count + 1) % MANY;
            if (count == 0 && !apply_changes(rows, changes, MANY))
                return false;
        }
    }
    sqlite3_bind_int64(rows->statements[TRIM_RECENT], 1, kept != NULL ? kept->id : INT64_MAX);
    return apply_changes(rows, changes, count) && run_statement(rows->statements[TRIM_RECENT]);
}

static struct disk_row with_wall_expiry(const struct transaction *transaction, size_t index)
{
    struct disk_row change = transaction->changes[index];
    if (change.expiry != NEVER)
        change.expiry += (uint64_t)transaction->epoch_us;
    return change;
}

static bool apply_directly(struct rows *rows, const struct transaction *transaction)
{
    struct disk_row changes[MANY];
    for (size_t done = 0, count; done < transaction->count; done += count) {
        for (count = 0; count < MANY && done + count < transaction->count; count++)
            changes[count] = with_wall_expiry(transaction, done + count);
        if (!apply_changes(rows, changes, count))
            return false;
    }
    return true;
}

/* Returns NULL if the changes are too large to be worth writing twice, or if memory is short. */
static struct recent_group *pack_group(struct rows *rows, const struct transaction *transaction)
{
    struct crier_buffer *packed = &rows->packed;
    crier_buffer_clear(packed);
    for (size_t i = 0; i < transaction->count; i++) {
        struct disk_row change = with_wall_expiry(transaction, i);
        if (packed->size + change.args.size > rows->max_recent / 4)
            return NULL;
        recent_pack_change(packed, &change);
    }
    int64_t id = rows->recent.first != NULL ? rows->recent.last->id + 1 : 1;
    return packed->failed ? NULL
                          : recent_new_group(id, crier_buffer_span(packed), transaction->count);
}

static bool put_group(sqlite3_stmt *put, const struct recent_group *group)
{
    sqlite3_bind_int64(put, 1, group->id);
    sqlite3_bind_int64(put, 2, rows_checksum_group(group->id, group->packed));
    sqlite3_bind_blob64(put, 3, group->packed.data, group->packed.size, SQLITE_STATIC);
    return run_statement(put);
}

/* Past the limit, an eighth is applied at once, so that changes share the pages that they dirty. */
static const struct recent_group *find_oldest_kept(const struct rows *rows)
{
    const struct recent_group *kept = rows->recent.first;
    size_t cost = rows->recent.cost;
    for (; rows->recent.cost > rows->max_recent && cost > rows->max_recent / 8 * 7;
         kept = kept->next)
        cost -= kept->cost;
    return kept;
}

static bool put_floor(sqlite3_stmt *put, uint64_t version_floor)
{
    sqlite3_bind_int64(put, 1, (int64_t)version_floor);
    sqlite3_bind_int64(put, 2, rows_checksum_floor(version_floor));
    return run_statement(put);
}

/* After a failure, force a write: an empty transaction would not show that the disk works again. */
static bool begin_transaction(struct rows *rows, uint64_t version_floor)
{
    return run_statement(rows->statements[BEGIN]) &&
           (rows->problem[0] == '\0' || run_sql(rows, DATAFILE_SET_FORMAT)) &&
           (version_floor == rows->version_floor ||
            put_floor(rows->statements[PUT_FLOOR], version_floor));
}

void rows_write(struct rows *rows, const struct transaction *transaction)
{
    struct recent_group *group = transaction->count > 0 ? pack_group(rows, transaction) : NULL;
    bool is_direct = transaction->count > 0 && group == NULL;
    const struct recent_group *kept =
        is_direct || transaction->is_last ? NULL : find_oldest_kept(rows);

    if (begin_transaction(rows, transaction->version_floor) &&
        (kept == rows->recent.first || rows_apply_recent(rows, kept)) &&
        (group != NULL ? put_group(rows->statements[PUT_RECENT], group)
                       : apply_directly(rows, transaction)) &&
        run_statement(rows->statements[COMMIT])) {
        rows->problem[0] = '\0';
        rows->version_floor = transaction->version_floor;
        recent_drop_groups(&rows->recent, kept);
        if (group != NULL)
            recent_add_group(&rows->recent, group);
        return;
    }
    free(group);
    datafile_describe_error(rows->problem, sizeof(rows->problem), rows->db);
    run_sql(rows, "ROLLBACK");
    /* On a full disk, a checkpoint lets SQLite reuse the space of the write-ahead log. */
    run_sql(rows, "PRAGMA wal_checkpoint");
}
