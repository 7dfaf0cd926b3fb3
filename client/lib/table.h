/*
 * table.h - uthash, set up for a library: a failed allocation must not end the process.
 *
 * After a HASH_ADD, ask CRIER_TABLE_HOLDS() whether the item went in.
 */
#ifndef CRIER_LIB_TABLE_H
#define CRIER_LIB_TABLE_H

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

#define CRIER_TABLE_HOLDS(item) ((item)->hh.tbl != NULL)

#endif
