/*
 * rows.c - cached messages as rows of the data file.
 *
 * A message that has no history before it goes into the table `cache`, where it overwrites the
 * topic's row in place and leaves the index alone. A message that adds to a history goes into
 * `appended`. So a topic's messages are its row in `cache`, if that is still kept, and then its
 * rows in `appended`. No row ever moves from one table to the other.
 *
 * SQLite checks its own structure but not what a row holds, so a zeroed page in the middle of a
 * large value would pass. Each row therefore carries a checksum.
 */
#include "broker/store/rows.h"

#include "broker/core/broker.h"
#include "broker/store/datafile.h"

#include <stdio.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Both tables have these columns. A statement's parameters are numbered from 1 in this order. */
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

static bool *may_have_appended(struct rows *rows, struct span topic)
{
    uint64_t hash = XXH3_64bits(topic.data, topic.size);
    return &rows->may_have_appended[hash % sizeof(rows->may_have_appended)];
}

/* ---- Checksums, which are part of the file format ---- */

/* `expires_ms` is 0 if the message never expires. */
static int64_t checksum_message(const struct disk_row *row, int64_t expires_ms)
{
    const struct stamp *stamp = &row->stamp;
    uint64_t seed = XXH3_64bits_withSeed(row->topic.data, row->topic.size, (uint64_t)expires_ms);
    bool is_from_format_1 = stamp->sender.size == 0 && stamp->version == 1 && stamp->time_ms == 0;
    if (!is_from_format_1)
        seed = XXH3_64bits_withSeed(stamp->sender.data, stamp->sender.size, seed + stamp->version) +
               stamp->time_ms;
    return (int64_t)XXH3_64bits_withSeed(row->args.data, row->args.size, seed);
}

static int64_t checksum_floor(uint64_t version_floor)
{
    return (int64_t)XXH3_64bits_withSeed("", 0, version_floor);
}

/* ---- Loading. Each function logs its failure. ---- */

struct loader {
    struct rows *rows;
    struct broker *broker;
    const char *path;
    int64_t epoch_us;
};

static struct span read_bytes(sqlite3_stmt *row, enum column column)
{
    const uint8_t *data = sqlite3_column_blob(row, (int)column);
    return data != NULL ? (struct span){data, (size_t)sqlite3_column_bytes(row, (int)column)}
                        : span_of("");
}

static bool report_no_memory(const struct loader *loader)
{
    log_line(broker_logger(loader->broker), LOG_LEVEL_ERROR, "cannot load %s: out of memory",
             loader->path);
    return false;
}

static bool report_damage(const struct loader *loader, const char *problem)
{
    datafile_report_damage(loader->path, broker_logger(loader->broker), problem);
    return false;
}

static bool load_message(const struct loader *loader, sqlite3_stmt *row)
{
    struct disk_row message = {
        .topic = read_bytes(row, COLUMN_TOPIC),
        .args = read_bytes(row, COLUMN_ARGS),
        .expiry = NEVER,
        .stamp = {read_bytes(row, COLUMN_SENDER),
                  (uint64_t)sqlite3_column_int64(row, COLUMN_VERSION),
                  (uint64_t)sqlite3_column_int64(row, COLUMN_TIME_MS)},
    };
    /* A column that SQLite could not allocate reads as empty, which would fail the checksum. */
    if (sqlite3_errcode(loader->rows->db) == SQLITE_NOMEM)
        return report_no_memory(loader);
    int64_t expires_ms = sqlite3_column_int64(row, COLUMN_EXPIRES_MS);
    if (checksum_message(&message, expires_ms) != sqlite3_column_int64(row, COLUMN_CHECKSUM))
        return report_damage(loader, "an entry does not match its checksum");

    if (expires_ms != 0) {
        /* An expired entry is loaded too, so that the normal expiry deletes its rows. */
        int64_t due = expires_ms * 1000 - loader->epoch_us;
        message.expiry = due > AT_ONCE ? (instant)due : AT_ONCE;
    }
    return broker_load_row(loader->broker, &message) || report_no_memory(loader);
}

static bool load_appended(const struct loader *loader, sqlite3_stmt *row)
{
    if (!load_message(loader, row))
        return false;
    *may_have_appended(loader->rows, read_bytes(row, COLUMN_TOPIC)) = true;
    return true;
}

static bool load_floor(const struct loader *loader, sqlite3_stmt *row)
{
    uint64_t version_floor = (uint64_t)sqlite3_column_int64(row, 0);
    if (checksum_floor(version_floor) != sqlite3_column_int64(row, 1))
        return report_damage(loader, "the version floor does not match its checksum");
    broker_load_version_floor(loader->broker, version_floor);
    loader->rows->version_floor = loader->rows->floor_at_open = version_floor;
    return true;
}

static bool load_rows(const struct loader *loader, const char *query,
                      bool (*load_row)(const struct loader *loader, sqlite3_stmt *row))
{
    sqlite3_stmt *row;
    int rc = sqlite3_prepare_v2(loader->rows->db, query, -1, &row, NULL);
    if (rc == SQLITE_OK) {
        do
            rc = sqlite3_step(row);
        while (rc == SQLITE_ROW && load_row(loader, row));
    }
    if (rc != SQLITE_ROW && rc != SQLITE_DONE)
        datafile_report_error(loader->rows->db, loader->path, broker_logger(loader->broker));
    sqlite3_finalize(row);
    return rc == SQLITE_DONE;
}

/* An older file is read before it is upgraded, so that a damaged one is never written to. */
static bool load_file(const struct loader *loader, long format)
{
    if (format == 1)
        return load_rows(loader, "SELECT topic, args, expires_ms, checksum, '', 1, 0 FROM cache",
                         load_message);
    return load_rows(loader, "SELECT * FROM cache", load_message) &&
           load_rows(loader, "SELECT * FROM appended ORDER BY topic, version", load_appended) &&
           load_rows(loader, "SELECT * FROM version_floor", load_floor);
}

/* ---- Opening and closing ---- */

static bool run_sql(struct rows *rows, const char *sql)
{
    return sqlite3_exec(rows->db, sql, NULL, NULL, NULL) == SQLITE_OK;
}

static bool set_pragmas(struct rows *rows, size_t cache_bytes)
{
    char set_cache_size[48];
    snprintf(set_cache_size, sizeof(set_cache_size), "PRAGMA cache_size = -%zu", cache_bytes >> 10);
    return run_sql(rows, set_cache_size) &&
           run_sql(rows, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                         "PRAGMA journal_size_limit = 67108864");
}

static bool prepare_statements(struct rows *rows)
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
    };
    for (size_t i = 0; i < STATEMENT_COUNT; i++) {
        if (sqlite3_prepare_v2(rows->db, sql[i], -1, &rows->statements[i], NULL) != SQLITE_OK)
            return false;
    }
    return true;
}

/*
 * The floor is usually ahead of the clock, so the broker's first versions count up from it, and
 * clients see them before they are saved. Raising the floor first keeps a crash from reusing them.
 * It also marks the file as used, which saved_sessions.c relies on.
 * If the disk fails here, the broker starts all the same, and its first write reports the failure.
 */
static void reserve_versions(struct rows *rows)
{
    const uint64_t reserved = 1 << 24;
    if (rows->version_floor > 0)
        rows_write(rows, &(struct transaction){.version_floor = rows->version_floor + reserved});
}

bool rows_open(struct rows *rows, struct broker *broker, const char *path, size_t cache_bytes,
               int64_t epoch_us)
{
    struct logger *logger = broker_logger(broker);
    long format;
    *rows = (struct rows){.db = datafile_open(&format, path, logger)};
    if (rows->db == NULL || !load_file(&(struct loader){rows, broker, path, epoch_us}, format))
        return false;
    if (!set_pragmas(rows, cache_bytes))
        goto fail;
    if (!datafile_upgrade(rows->db, format, path, logger))
        return false;
    if (!prepare_statements(rows))
        goto fail;
    datafile_enable_checkpoint(rows->db);
    reserve_versions(rows);
    return true;
fail:
    datafile_report_error(rows->db, path, logger);
    return false;
}

void rows_close(struct rows *rows)
{
    for (size_t i = 0; i < STATEMENT_COUNT; i++)
        sqlite3_finalize(rows->statements[i]);
    sqlite3_close(rows->db);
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

/* The statement must have parameters for exactly `count` rows. */
static bool put_messages(sqlite3_stmt *put, const struct disk_row *row, int count, int64_t epoch_us)
{
    for (int first = 1; first <= count * COLUMN_COUNT; first += COLUMN_COUNT, row++) {
        int64_t expires_ms = row->expiry != NEVER ? ((int64_t)row->expiry + epoch_us) / 1000 : 0;
        bind_text(put, first + COLUMN_TOPIC, row->topic);
        sqlite3_bind_blob64(put, first + COLUMN_ARGS, row->args.data, row->args.size,
                            SQLITE_STATIC);
        if (expires_ms != 0)
            sqlite3_bind_int64(put, first + COLUMN_EXPIRES_MS, expires_ms);
        else
            sqlite3_bind_null(put, first + COLUMN_EXPIRES_MS);
        sqlite3_bind_int64(put, first + COLUMN_CHECKSUM, checksum_message(row, expires_ms));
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

static bool has_no_history(const struct disk_row *change)
{
    return change->args.size > 0 && change->oldest_kept == change->stamp.version;
}

/* After a failed write, a change may be applied twice, or after a newer one of its history. */
static bool apply_change(struct rows *rows, const struct disk_row *change, int64_t epoch_us)
{
    sqlite3_stmt **statements = rows->statements;
    bool is_removal = change->args.size == 0;
    bool is_first = has_no_history(change);
    uint64_t oldest_kept = is_removal ? INT64_MAX : change->oldest_kept;

    /* A message that goes into `cache` must not stay in `appended` too. */
    bool *has_appended = may_have_appended(rows, change->topic);
    if (*has_appended &&
        !trim_topic(statements[TRIM_APPENDED], change->topic, oldest_kept + is_first))
        return false;
    if (is_first)
        return put_messages(statements[PUT_FIRST], change, 1, epoch_us);
    *has_appended |= !is_removal;
    return trim_topic(statements[TRIM_FIRST], change->topic, oldest_kept) &&
           (is_removal || put_messages(statements[PUT_APPENDED], change, 1, epoch_us));
}

/* Returns whether MANY changes in a row each need no more than to be put into `cache`. */
static bool are_many_plain(struct rows *rows, const struct disk_row *changes, size_t count)
{
    for (size_t i = 0; i < MANY; i++) {
        if (i == count || !has_no_history(&changes[i]) ||
            *may_have_appended(rows, changes[i].topic))
            return false;
    }
    return true;
}

static bool apply_changes(struct rows *rows, const struct transaction *transaction)
{
    for (size_t i = 0; i < transaction->count;) {
        const struct disk_row *change = &transaction->changes[i];
        bool are_many = are_many_plain(rows, change, transaction->count - i);
        if (are_many ? !put_messages(rows->statements[PUT_MANY_FIRST], change, MANY,
                                     transaction->epoch_us)
                     : !apply_change(rows, change, transaction->epoch_us))
            return false;
        i += are_many ? MANY : 1;
    }
    return true;
}

static bool put_floor(sqlite3_stmt *put, uint64_t version_floor)
{
    sqlite3_bind_int64(put, 1, (int64_t)version_floor);
    sqlite3_bind_int64(put, 2, checksum_floor(version_floor));
    return run_statement(put);
}

void rows_write(struct rows *rows, const struct transaction *transaction)
{
    /* After a failure, force a write: an empty batch would not show that the disk works again. */
    bool done = run_statement(rows->statements[BEGIN]) &&
                (rows->problem[0] == '\0' || run_sql(rows, DATAFILE_SET_FORMAT));
    if (transaction->version_floor != rows->version_floor)
        done = done && put_floor(rows->statements[PUT_FLOOR], transaction->version_floor);

    if (done && apply_changes(rows, transaction) && run_statement(rows->statements[COMMIT])) {
        rows->problem[0] = '\0';
        rows->version_floor = transaction->version_floor;
        return;
    }
    datafile_describe_error(rows->problem, sizeof(rows->problem), rows->db);
    run_sql(rows, "ROLLBACK");
    /* On a full disk, a checkpoint lets SQLite reuse the space of the write-ahead log. */
    run_sql(rows, "PRAGMA wal_checkpoint");
}
