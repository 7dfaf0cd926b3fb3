/*
 * datafile.h - creates and upgrades the SQLite file of a data directory, and rejects a bad one.
 */
#ifndef CRIER_BROKER_DATAFILE_H
#define CRIER_BROKER_DATAFILE_H

#include "broker/base/log.h"

#include <sqlite3.h>
#include <stdbool.h>

/* The format is stored as user_version. Every release must open all earlier formats. */
#define DATAFILE_FORMAT 3
#define DATAFILE_SET_FORMAT "PRAGMA user_version = 3;"

/*
 * Open the file, creating it if necessary, and set *format. On failure, log the cause and return
 * NULL. Neither opening nor closing modifies an existing file, unless checkpoints were enabled.
 */
sqlite3 *datafile_open(long *format, const char *path, struct logger *logger);
void datafile_enable_checkpoint(sqlite3 *db);

/* Bring a file of this format up to DATAFILE_FORMAT, in one transaction. A failure is logged. */
bool datafile_upgrade(sqlite3 *db, long format, const char *path, struct logger *logger);

/* Log that the file is damaged, and how to recover. */
void datafile_report_damage(const char *path, struct logger *logger, const char *problem);

/* Log the last error of `db`. Only SQLITE_CORRUPT and SQLITE_NOTADB are reported as damage. */
void datafile_report_error(sqlite3 *db, const char *path, struct logger *logger);

/* Describe the last error of `db`, with the system's own error if there is one. */
void datafile_describe_error(char *out, size_t capacity, sqlite3 *db);

#endif
