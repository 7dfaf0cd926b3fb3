/*
 * datafile.c - the SQLite file of a data directory: making it, and refusing a bad one.
 *
 * SQLite takes an empty file for a new database, and deletes the log beside it. So a new file is
 * made under another name and renamed when whole, and a file's header is read before SQLite sees
 * it.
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

/* The header, as in "Database File Format" of SQLite's manual. */
enum {
    HEADER_SIZE = 100,
    SMALLEST_PAGE = 512,
    PAGE_SIZE_AT = 16,
    PAGE_COUNT_AT = 28,
    APPLICATION_ID_AT = 68
};

static const char schema[] = "PRAGMA application_id = 0x63726965;" /* "crie" */
    DATAFILE_SET_FORMAT "CREATE TABLE cache ("
                             "  topic TEXT PRIMARY KEY NOT NULL,"
                             "  args BLOB NOT NULL,"       /* A MessagePack array. */
                             "  expires_ms INTEGER,"       /* Since 1970; NULL: never. */
                             "  checksum INTEGER NOT NULL" /* See rows.c. */
                             ");"
                             "PRAGMA journal_mode = WAL;";

void datafile_report_damage(const char *path, struct logger *logger, const char *problem)
{
    log_line(logger, LOG_LEVEL_ERROR,
             "%s cannot be used: %s. It is left as it is. Restore it from a backup, or move the "
             "directory away to start with an empty cache",
             path, problem);
}

static bool has_log(const char *path)
{
    char log_path[PATH_MAX + sizeof("-wal")];
    struct stat status;
    snprintf(log_path, sizeof(log_path), "%s-wal", path);
    return stat(log_path, &status) == 0 && status.st_size > 0;
}

static bool create(const char *path, struct logger *logger)
{
    char draft[PATH_MAX + sizeof(".new")];
    snprintf(draft, sizeof(draft), "%s.new", path);
    unlink(draft);

    sqlite3 *db;
    int rc = sqlite3_open(draft, &db);
    if (rc == SQLITE_OK)
        rc = sqlite3_exec(db, schema, NULL, NULL, NULL);
    int cause = sqlite3_system_errno(db);
    sqlite3_close(db);
    if (rc == SQLITE_OK && rename(draft, path) == 0)
        return true;
    if (rc == SQLITE_OK)
        cause = errno;
    log_line(logger, LOG_LEVEL_ERROR, "cannot make %s: %s", path,
             cause != 0 ? strerror(cause) : sqlite3_errstr(rc));
    return false;
}

static uint64_t big_endian(const uint8_t *bytes, size_t width)
{
    uint64_t number = 0;
    for (size_t i = 0; i < width; i++)
        number = number << 8 | bytes[i];
    return number;
}

static const char *header_problem(const char *path, int fd)
{
    static const char magic[] = "SQLite format 3";
    uint8_t header[HEADER_SIZE];
    struct stat status;
    if (fstat(fd, &status) != 0)
        return strerror(errno);
    if (status.st_size == 0)
        return "it is empty";
    if (read(fd, header, sizeof(header)) != sizeof(header) ||
        memcmp(header, magic, sizeof(magic)) != 0)
        return "it is damaged, or is not a SQLite database";
    if (memcmp(header + APPLICATION_ID_AT, "crie", 4) != 0)
        return "it is another program's database";

    /* After a crash the log may hold the missing pages; then the checks of the content decide. */
    uint64_t size = (uint64_t)status.st_size, page_size = big_endian(header + PAGE_SIZE_AT, 2);
    bool lacks_pages = size < page_size * big_endian(header + PAGE_COUNT_AT, 4) && !has_log(path);
    return lacks_pages || size % SMALLEST_PAGE != 0 ? "it is cut short" : NULL;
}

static bool find_or_create(const char *path, struct logger *logger)
{
    int fd = open(path, O_RDWR | O_CLOEXEC);
    if (fd < 0 && errno != ENOENT) {
        log_line(logger, LOG_LEVEL_ERROR, "cannot open %s: %s", path, strerror(errno));
        return false;
    }
    if (fd < 0 && !has_log(path))
        return create(path, logger);

    const char *problem =
        fd < 0 ? "it is missing, but its -wal file is there" : header_problem(path, fd);
    if (fd >= 0)
        close(fd);
    if (problem != NULL)
        datafile_report_damage(path, logger, problem);
    return problem == NULL;
}

/* The first value that a statement gives, as text; or what went wrong. False in that case. */
static bool query(char *out, size_t capacity, sqlite3 *db, const char *sql)
{
    sqlite3_stmt *statement;
    bool answered = sqlite3_prepare_v2(db, sql, -1, &statement, NULL) == SQLITE_OK &&
                    sqlite3_step(statement) == SQLITE_ROW;
    snprintf(out, capacity, "%s",
             answered ? (const char *)sqlite3_column_text(statement, 0) : sqlite3_errmsg(db));
    sqlite3_finalize(statement);
    return answered;
}

static bool check_content(sqlite3 *db, const char *path, struct logger *logger)
{
    char answer[200];
    bool readable = query(answer, sizeof(answer), db, "PRAGMA user_version");
    if (readable && strtol(answer, NULL, 10) > DATAFILE_FORMAT) {
        log_line(logger, LOG_LEVEL_ERROR,
                 "%s has format %s, and this crierd knows formats up to %d: run a newer crierd",
                 path, answer, DATAFILE_FORMAT);
        return false;
    }
    if (readable && query(answer, sizeof(answer), db, "PRAGMA quick_check(1)") &&
        strcmp(answer, "ok") == 0)
        return true;
    datafile_report_damage(path, logger, readable ? "it is damaged" : answer);
    return false;
}

sqlite3 *datafile_open(const char *path, struct logger *logger)
{
    if (!find_or_create(path, logger))
        return NULL;
    sqlite3 *db;
    if (sqlite3_open_v2(path, &db, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, NULL) !=
        SQLITE_OK) {
        log_line(logger, LOG_LEVEL_ERROR, "cannot open %s: %s", path, sqlite3_errmsg(db));
    } else {
        sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
        sqlite3_busy_timeout(db, 1000); /* Someone may be making a backup. */
        if (check_content(db, path, logger))
            return db;
    }
    sqlite3_close(db);
    return NULL;
}

void datafile_trust(sqlite3 *db)
{
    sqlite3_db_config(db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
}
