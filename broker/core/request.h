/*
 * request.h - reading the fields of a request, in order.
 *
 * Each take_ function either gives a checked value, or refuses the request and returns false.
 */
#ifndef CRIER_BROKER_REQUEST_H
#define CRIER_BROKER_REQUEST_H

#include "broker/core/backend.h"

struct request {
    struct ticket ticket;
    const char *name;   /* Of its op. */
    struct span fields; /* Those not yet taken. */
    struct span input;  /* Its frame, and whatever was read behind it. */
    size_t size;        /* Of `input` that is used up. A handler may take more frames, or none. */
};

/* One known option. Its name and one of the pointers are set; a span also takes nil as absent. */
struct option_spec {
    const char *name;
    bool *flag;
    uint64_t *number;
    struct span *text, *bytes, *packed;
};

bool take_text(struct span *out, struct request *request, const char *what);
bool take_topic(struct span *out, struct request *request);
bool take_pattern(struct span *out, struct request *request);
bool take_args(struct span *out, struct request *request);

/* `specs` ends with a NULL name. No field left is as good as an empty map. */
bool take_options(struct request *request, const struct option_spec *specs);
bool take_options_ignoring_unknown(struct request *request, const struct option_spec *specs);

/* The topic, args and options of a CACHE, or of a will. */
bool take_store_request(struct store_request *out, struct request *request);

bool check_topic(const struct request *request, struct span topic);
bool check_pattern(const struct request *request, struct span pattern);
bool check_may_read(const struct request *request, struct span pattern);
bool check_may_write(const struct request *request, struct span topic);

#endif
