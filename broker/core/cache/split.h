/*
 * split.h - the cache as a whole, when its local topics are here and the rest is on a back plane.
 *
 * A request for one topic goes to routing_backend_of() that topic. These cover many topics.
 */
#ifndef CRIER_BROKER_SPLIT_H
#define CRIER_BROKER_SPLIT_H

#include "broker/core/routing/router.h"

/* These do what the functions of struct backend do, in whichever back ends are concerned. */
void cache_scan(struct router *router, struct scan *scan);
bool cache_remove_owned(struct router *router, struct session *owner);

#endif
