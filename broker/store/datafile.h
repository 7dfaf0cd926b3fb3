/*
 * datafile.h - the SQLite file of a data directory: making it, and refusing a bad one.
 */
#ifndef CRIER_BROKER_DATAFILE_H
#define CRIER_BROKER_DATAFILE_H

#include "broker/core/log.h"

#include <sqlite3.h>

/* In the file's user_version. Every later release must open the files of every earlier format. */
#define DATAFILE_FORMAT 1
#define DATAFILE_SET_FORMAT "PRAGMA user_version = 1;"

/*
 * Open the file, making it if it is not there, or log why not and return NULL. Nothing is written
 * to a file that was there, not even on closing, until datafile_trust().
 */
sqlite3 *datafile_open(const char *path, struct logger *logger);
void datafile_trust(sqlite3 *db);

/* Log that the file is damaged, and what to do. */
void datafile_report_damage(const char *path, struct logger *logger, const char *problem);

#endif
