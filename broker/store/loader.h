/*
 * loader.h - reads a data file of any format into the cache, and makes it ready for writing.
 */
#ifndef CRIER_BROKER_LOADER_H
#define CRIER_BROKER_LOADER_H

#include "broker/store/rows.h"

/*
 * `rows` may take `memory_bytes`. rows.h explains `epoch_us`. A failure is logged, and still needs
 * rows_close().
 */
bool loader_open(struct rows *rows, struct broker *broker, const char *path, size_t memory_bytes,
                 int64_t epoch_us);

#endif
