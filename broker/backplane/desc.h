/*
 * desc.h - what an operator sets for the back plane. crierd(8) describes each setting.
 */
#ifndef CRIER_BACKPLANE_DESC_H
#define CRIER_BACKPLANE_DESC_H

#include <stddef.h>

enum {
    MAX_SENTINELS = 8,
    MAX_LOCAL_PATTERNS = 32 /* Every DISPATCH may be compared with each of these. */
};

struct backplane_desc {
    const char *url, *prefix;
    const char *sentinels[MAX_SENTINELS]; /* With these URLs, the host of `url` names a master. */
    size_t sentinel_count;
    const char *local_patterns[MAX_LOCAL_PATTERNS]; /* These are valid patterns. */
    size_t local_pattern_count;
};

#endif
