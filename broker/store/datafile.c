/*
 * datafile.c - creates and upgrades the SQLite file of a data directory, and rejects a bad one.
 *
 * SQLite treats an empty file as a new database, and deletes the write-ahead log (WAL) beside it.
 * So a new file is built under a temporary name and then renamed, and we check an existing file's
 * header before SQLite opens it.
 */
#include "broker/store/datafile.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Sizes and offsets in the header, from "Database File Format" in SQLite's manual. */
enum {
    HEADER_SIZE = 100,
    SMALLEST_PAGE = 512,
    PAGE_SIZE_AT = 16,
    PAGE_COUNT_AT = 28,
    APPLICATION_ID_AT = 68
};

/* clang-format off */
static const char create_format_1[] =
    "PRAGMA application_id = 0x63726965;" /* "crie" */
    "CREATE TABLE cache ("
    "  topic TEXT PRIMARY KEY NOT NULL,"
    "  args BLOB NOT NULL,"       /* This is a MessagePack array. */
    "  expires_ms INTEGER,"       /* This is Unix time, or NULL for never. */
    "  checksum INTEGER NOT NULL" /* See rows.c. */
    ");";

/* No upgrade rewrites a row, so each takes the same time and disk space for a file of any size. */
static const char upgrade_to_format_2[] =
    "ALTER TABLE cache ADD COLUMN sender TEXT NOT NULL DEFAULT '';"
    "ALTER TABLE cache ADD COLUMN version INTEGER NOT NULL DEFAULT 1;"
    "ALTER TABLE cache ADD COLUMN time_ms INTEGER NOT NULL DEFAULT 0;"
    "CREATE TABLE appended ("
    "  topic TEXT NOT NULL,"
    "  args BLOB NOT NULL,"
    "  expires_ms INTEGER,"
    "  checksum INTEGER NOT NULL,"
    "  sender TEXT NOT NULL,"
    "  version INTEGER NOT NULL,"
    "  time_ms INTEGER NOT NULL,"
    "  PRIMARY KEY (topic, version)"
    ");"
    "CREATE TABLE version_floor (version INTEGER NOT NULL, checksum INTEGER NOT NULL);";

static const char upgrade_to_format_3[] =
    "CREATE TABLE recent ("
    "  id INTEGER PRIMARY KEY,"
    "  checksum INTEGER NOT NULL,"
    "  changes BLOB NOT NULL" /* See recent.c. */
    ");";
/* clang-format on */

/* Format 0 is an empty database. Returns SQLite's result code. */
static int run_upgrades(sqlite3 *db, long format)
{
    static const char *const upgrades[DATAFILE_FORMAT] = {create_format_1, upgrade_to_format_2,
                                                          upgrade_to_format_3};
    int rc = sqlite3_exec(db, "BEGIN IMMEDIATE", NULL, NULL, NULL);
    for (; format < DATAFILE_FORMAT && rc == SQLITE_OK; format++)
        rc = sqlite3_exec(db, upgrades[format], NULL, NULL, NULL);
    return rc == SQLITE_OK ? sqlite3_exec(db, DATAFILE_SET_FORMAT "COMMIT", NULL, NULL, NULL) : rc;
}

void datafile_report_damage(const char *path, struct logger *logger, const char *problem)
{
    log_line(
        logger, LOG_LEVEL_ERROR,
        "%s cannot be used: %s. The file was not changed. Restore it from a backup, or move the "
        "directory away to start with an empty cache",
        path, problem);
}

static void report_unavailable(const char *path, struct logger *logger, const char *cause)
{
    log_line(logger, LOG_LEVEL_ERROR, "cannot open %s: %s", path, cause);
}

void datafile_describe_error(char *out, size_t capacity, sqlite3 *db)
{
    int code = sqlite3_errcode(db);
    const char *detail = NULL;
    if (code == SQLITE_BUSY)
        detail = "another program is using it";
    else if ((code == SQLITE_IOERR || code == SQLITE_CANTOPEN) && sqlite3_system_errno(db) != 0)
        detail = strerror(sqlite3_system_errno(db));
    if (detail != NULL)
        snprintf(out, capacity, "%s (%s)", sqlite3_errmsg(db), detail);
    else
        snprintf(out, capacity, "%s", sqlite3_errmsg(db));
}

/*
 * SQLite reports a read that failed with EIO as SQLITE_CORRUPT, and quick_check lists a page that
 * it could not read as a finding. Neither says anything about the content of the file.
 */
static void report_damage_or_read_error(sqlite3 *db, const char *path, struct logger *logger,
                                        const char *problem)
{
    int read_error = 0;
    sqlite3_file_control(db, "main", SQLITE_FCNTL_LAST_ERRNO, &read_error);
    if (read_error != 0)
        report_unavailable(path, logger, strerror(read_error));
    else
        datafile_report_damage(path, logger, problem);
}

void datafile_report_error(sqlite3 *db, const char *path, struct logger *logger)
{
    char cause[200];
    datafile_describe_error(cause, sizeof(cause), db);
    if (sqlite3_errcode(db) == SQLITE_CORRUPT || sqlite3_errcode(db) == SQLITE_NOTADB)
        report_damage_or_read_error(db, path, logger, cause);
    else
        report_unavailable(path, logger, cause);
}

static bool has_wal(const char *path)
{
    char wal_path[PATH_MAX + sizeof("-wal")];
    struct stat status;
    snprintf(wal_path, sizeof(wal_path), "%s-wal", path);
    return stat(wal_path, &status) == 0 && status.st_size > 0;
}

static bool create_file(const char *path, struct logger *logger)
{
    char temp_path[PATH_MAX + sizeof(".new")];
    snprintf(temp_path, sizeof(temp_path), "%s.new", path);
    unlink(temp_path);

    sqlite3 *db;
    int rc = sqlite3_open(temp_path, &db);
    if (rc == SQLITE_OK)
        rc = run_upgrades(db, 0);
    if (rc == SQLITE_OK)
        rc = sqlite3_exec(db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL);
    int cause = sqlite3_system_errno(db);
    sqlite3_close(db);
    if (rc == SQLITE_OK && rename(temp_path, path) == 0)
        return true;
    if (rc == SQLITE_OK)
        cause = errno;
    log_line(logger, LOG_LEVEL_ERROR, "cannot create %s: %s", path,
             cause != 0 ? strerror(cause) : sqlite3_errstr(rc));
    return false;
}

static uint64_t read_big_endian(const uint8_t *bytes, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[i];
    return number;
}

/* Returns NULL, or what is wrong. `header` is the start of a file of `size` bytes. */
static const char *check_header(const char *path, const uint8_t *header, uint64_t size)
{
    static const char magic[] = "SQLite format 3";
    if (size == 0)
        return "the file is empty";
    if (size < HEADER_SIZE || memcmp(header, magic, sizeof(magic)) != 0)
        return "the file is damaged, or is not a SQLite database";
    if (memcmp(header + APPLICATION_ID_AT, "crie", 4) != 0)
        return "the file is another program's database";

    /* After a crash the WAL may hold the missing pages, so leave that case to the later checks. */
    uint64_t page_size = read_big_endian(header + PAGE_SIZE_AT, 2);
    bool lacks_pages =
        size < page_size * read_big_endian(header + PAGE_COUNT_AT, 4) && !has_wal(path);
    return lacks_pages || size % SMALLEST_PAGE != 0 ? "the file is truncated" : NULL;
}

static bool check_file(int fd, const char *path, struct logger *logger)
{
    uint8_t header[HEADER_SIZE] = {0};
    struct stat status;
    if (fstat(fd, &status) != 0 || read(fd, header, sizeof(header)) < 0) {
        report_unavailable(path, logger, strerror(errno));
        return false;
    }
    const char *problem = check_header(path, header, (uint64_t)status.st_size);
    if (problem != NULL)
        datafile_report_damage(path, logger, problem);
    return problem == NULL;
}

static bool find_or_create(const char *path, struct logger *logger)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd >= 0) {
        bool usable = check_file(fd, path, logger);
        close(fd);
        return usable;
    }
    if (errno != ENOENT)
        report_unavailable(path, logger, strerror(errno));
    else if (has_wal(path))
        datafile_report_damage(path, logger, "the file is missing, but its -wal file exists");
    else
        return create_file(path, logger);
    return false;
}

/* Copy the first value that a statement returns. On failure, the error stays in `db`. */
static bool query_text(char *out, size_t capacity, sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    const unsigned char *text = NULL;
    if (sqlite3_prepare_v2(db, sql, -1, &statement, NULL) != SQLITE_OK)
        return false;
    if (sqlite3_step(statement) == SQLITE_ROW)
        text = sqlite3_column_text(statement, 0);
    if (text != NULL)
        snprintf(out, capacity, "%s", (const char *)text);
    sqlite3_finalize(statement);
    return text != NULL;
}

static bool read_format(long *format, sqlite3 *db, const char *path, struct logger *logger)
{
    char text[16];
    if (!query_text(text, sizeof(text), db, "PRAGMA user_version")) {
        datafile_report_error(db, path, logger);
        return false;
    }
    *format = strtol(text, NULL, 10);
    if (*format < 1)
        datafile_report_damage(path, logger, "the file has no format number");
    else if (*format > DATAFILE_FORMAT)
        log_line(logger, LOG_LEVEL_ERROR,
                 "%s has format %ld, and this crierd knows formats up to %d: run a newer crierd",
                 path, *format, DATAFILE_FORMAT);
    else
        return true;
    return false;
}

static bool check_integrity(sqlite3 *db, const char *path, struct logger *logger)
{
    char verdict[16];
    if (!query_text(verdict, sizeof(verdict), db, "PRAGMA quick_check(1)")) {
        datafile_report_error(db, path, logger);
        return false;
    }
    if (strcmp(verdict, "ok") == 0)
        return true;
    report_damage_or_read_error(db, path, logger, "the file is damaged");
    return false;
}

sqlite3 *datafile_open(long *format, const char *path, struct logger *logger)
{
    /* SQLite would otherwise take a lock at every allocation, for a count that we never read. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (!find_or_create(path, logger))
        return NULL;
    sqlite3 *db;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK) {
        datafile_report_error(db, path, logger);
    } else {
        sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_busy_timeout(db, 1000); /* Someone may be making a backup. */
        if (read_format(format, db, path, logger) && check_integrity(db, path, logger))
            return db;
    }
    sqlite3_close(db);
    return NULL;
}

bool datafile_upgrade(sqlite3 *db, long format, const char *path, struct logger *logger)
{
    if (format == DATAFILE_FORMAT)
        return true;
    if (run_upgrades(db, format) == SQLITE_OK) {
        log_line(logger, LOG_LEVEL_INFO, "upgraded %s from format %ld to format %d", path, format,
                 DATAFILE_FORMAT);
        return true;
    }
    char cause[200];
    datafile_describe_error(cause, sizeof(cause), db);
    log_line(logger, LOG_LEVEL_ERROR,
             "cannot upgrade %s from format %ld to format %d: %s. Nothing is lost: remove the "
             "cause, and start again",
             path, format, DATAFILE_FORMAT, cause);
    return false;
}

void datafile_enable_checkpoint(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}
