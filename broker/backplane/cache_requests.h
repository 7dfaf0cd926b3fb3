/*
 * cache_requests.h - CACHE, PULL and wills, carried out in Redis.
 */
#ifndef CRIER_BACKPLANE_CACHE_REQUESTS_H
#define CRIER_BACKPLANE_CACHE_REQUESTS_H

#include "broker/core/backend.h"

void store_in_redis(struct backend *backend, struct reply_handle handle,
                    const struct store_request *request);
void pull_from_redis(struct backend *backend, struct reply_handle handle,
                     const struct pull_request *request);
void dispatch_will_through_redis(struct backend *backend, struct reply_handle handle,
                                 const struct store_request *will);

#endif
