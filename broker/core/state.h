/*
 * state.h - a broker is one of each part of the core. Only ops/ and the files beside this one see
 * them all; each lower part is given just the parts below it.
 */
#ifndef CRIER_BROKER_STATE_H
#define CRIER_BROKER_STATE_H

#include "broker/core/cache/local.h"
#include "broker/core/routing/calls.h"

enum {
    READ_SIZE = 256 << 10
};

/* See drain.c. A zeroed drain has not begun. */
struct drain {
    bool has_begun;
    instant interval_us; /* One client is picked this often. */
    instant next_pick_at;
    uint8_t next_number[SESSION_NUMBER_SIZE]; /* The search goes on with this session. */
    STAILQ_HEAD(, departure) departures;      /* The one to look at next comes first. */
    instant done_at, deadline;                /* The first moves on while clients are leaving. */
};

struct broker {
    struct broker_desc desc;
    instant started;
    instant stop_by; /* Once it stops, it waits for its back end until then. */
    bool keeps_sessions;
    struct users *users; /* With NULL, anyone may do anything. */
    struct pressure *pressure;
    struct drain drain;
    size_t backend_output;      /* The back end has queued this much in its turn. */
    uint64_t backend_waits_for; /* It waits until this many have left the bulk queue. */

    struct sessions all;
    struct cache cache;
    struct calls calls;
    struct router router;

    struct crier_buffer rows; /* The page of a listing is built here. */
    uint8_t input[READ_SIZE]; /* Every connection reads here, so that an idle one has no buffer. */
};

#endif
