/*
 * stats.h - what the back plane counts for an operator. crierd(8) describes each under METRICS.
 */
#ifndef CRIER_BACKPLANE_STATS_H
#define CRIER_BACKPLANE_STATS_H

#include "broker/core/broker.h"

struct backplane_stats {
    uint64_t outages, gaps, takeovers, failovers; /* These only ever grow. */
    uint64_t backlog_bytes, peers;
    enum health sentinel;
};

#endif
