/*
 * loader.c - reads a data file of any format into the cache, and makes it ready for writing.
 *
 * Nothing is written until all has been read, so that a damaged file stays as it is.
 * Each function logs its failure.
 */
#include "broker/store/loader.h"

#include "broker/core/broker.h"
#include "broker/store/datafile.h"

#include <stdio.h>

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

static bool report_error(const struct loader *loader)
{
    datafile_report_error(loader->rows->db, loader->path, broker_logger(loader->broker));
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
    if (rows_checksum_message(&message, expires_ms) != sqlite3_column_int64(row, COLUMN_CHECKSUM))
        return report_damage(loader, "an entry does not match its checksum");

    if (expires_ms != 0) {
        /* An expired entry is loaded too, so that the normal expiry deletes its rows. */
        int64_t due = expires_ms * 1000 - loader->epoch_us;
        message.expiry = due > AT_ONCE ? (instant)due : AT_ONCE;
    }
    return broker_load_row(loader->broker, &message) || report_no_memory(loader);
}

static bool note_appended(const struct loader *loader, sqlite3_stmt *row)
{
    *rows_may_have_appended(loader->rows, read_bytes(row, COLUMN_TOPIC)) = true;
    return sqlite3_errcode(loader->rows->db) != SQLITE_NOMEM || report_no_memory(loader);
}

static bool load_group(const struct loader *loader, sqlite3_stmt *row)
{
    struct span changes = read_bytes(row, 0);
    int64_t id = sqlite3_column_int64(row, 1);
    if (sqlite3_errcode(loader->rows->db) == SQLITE_NOMEM)
        return report_no_memory(loader);
    if (rows_checksum_group(id, changes) != sqlite3_column_int64(row, 2))
        return report_damage(loader, "a group of recent changes does not match its checksum");
    struct recent_group *group = recent_new_group(id, changes, recent_count_changes(changes));
    if (group == NULL)
        return report_no_memory(loader);
    recent_add_group(&loader->rows->recent, group);
    return true;
}

static bool load_floor(const struct loader *loader, sqlite3_stmt *row)
{
    uint64_t version_floor = (uint64_t)sqlite3_column_int64(row, 0);
    if (rows_checksum_floor(version_floor) != sqlite3_column_int64(row, 1))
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
        report_error(loader);
    sqlite3_finalize(row);
    return rc == SQLITE_DONE;
}

static bool run_sql(const struct loader *loader, const char *sql)
{
    return sqlite3_exec(loader->rows->db, sql, NULL, NULL, NULL) == SQLITE_OK ||
           report_error(loader);
}

static bool load_messages(const struct loader *loader)
{
    return load_rows(loader, "SELECT * FROM cache", load_message) &&
           load_rows(loader, "SELECT * FROM appended ORDER BY topic, version", load_message);
}

/* The changes are applied in memory only, so that a broker starts on a full disk too. */
static bool load_with_recent_changes(const struct loader *loader)
{
    struct rows *rows = loader->rows;
    return run_sql(loader, "PRAGMA cache_spill = OFF; BEGIN IMMEDIATE") &&
           ((rows_prepare(rows) && rows_apply_recent(rows, NULL)) || report_error(loader)) &&
           load_messages(loader) && run_sql(loader, "ROLLBACK; PRAGMA cache_spill = ON");
}

static bool load_file(const struct loader *loader, long format)
{
    if (format == 1)
        return load_rows(loader, "SELECT topic, args, expires_ms, checksum, '', 1, 0 FROM cache",
                         load_message);
    if (!load_rows(loader, "SELECT * FROM version_floor", load_floor) ||
        !load_rows(loader, "SELECT DISTINCT topic FROM appended", note_appended) ||
        (format > 2 &&
         !load_rows(loader, "SELECT changes, id, checksum FROM recent ORDER BY id", load_group)))
        return false;
    return loader->rows->recent.first != NULL ? load_with_recent_changes(loader)
                                              : load_messages(loader);
}

/*
 * Debian's SQLite would overwrite each applied group with zeros, and so write it twice. Recent
 * changes reuse their pages, and a checkpoint copies each page only once, so a log that is four
 * times their size makes a quarter of the copies.
 */
static bool set_pragmas(const struct loader *loader, size_t cache_bytes)
{
    char set_cache_size[48];
    snprintf(set_cache_size, sizeof(set_cache_size), "PRAGMA cache_size = -%zu", cache_bytes >> 10);
    return run_sql(loader, set_cache_size) &&
           run_sql(loader, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                           "PRAGMA journal_size_limit = 67108864; PRAGMA secure_delete = FAST;"
                           "PRAGMA wal_autocheckpoint = 4000");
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

bool loader_open(struct rows *rows, struct broker *broker, const char *path, size_t memory_bytes,
                 int64_t epoch_us)
{
    struct logger *logger = broker_logger(broker);
    const struct loader loader = {rows, broker, path, epoch_us};
    long format;
    *rows =
        (struct rows){.db = datafile_open(&format, path, logger), .max_recent = memory_bytes / 4};
    sqlite3_randomness(sizeof(rows->recent.seed), &rows->recent.seed);
    if (rows->db == NULL || !load_file(&loader, format) ||
        !set_pragmas(&loader, memory_bytes - rows->max_recent) ||
        !datafile_upgrade(rows->db, format, path, logger))
        return false;
    if (!rows_prepare(rows))
        return report_error(&loader);
    datafile_enable_checkpoint(rows->db);
    reserve_versions(rows);
    return true;
}
