/*
 * index.h - things in the byte order of their names. A zeroed index is empty.
 *
 * Order is what lets a listing go on after a row that has since gone, and a replay look only at
 * the topics under its pattern's prefix. Nothing here allocates, so nothing fails.
 */
#ifndef CRIER_BROKER_INDEX_H
#define CRIER_BROKER_INDEX_H

#include "broker/core/container.h"
#include "proto/span.h"

#include <bsd/sys/tree.h>

/* 44 bytes: its owner may use the four that would be padding. */
struct __attribute__((packed, aligned(4))) index_node {
    struct span name;
    RB_ENTRY(index_node) __attribute__((packed)) links;
};

RB_HEAD(index, index_node);

/* The name must be new to the index, and last as long as the node is in it. */
void index_add(struct index *index, struct index_node *node, struct span name);
void index_remove(struct index *index, struct index_node *node);

/* These return NULL where there is no such node. */
struct index_node *index_find(const struct index *index, struct span name);
struct index_node *index_first(const struct index *index);
struct index_node *index_from(const struct index *index, struct span name); /* It, or the next. */
struct index_node *index_after(const struct index *index, struct span name);
struct index_node *index_next(struct index_node *node);
struct index_node *index_pop(struct index *index); /* Removes the first. */

#endif
