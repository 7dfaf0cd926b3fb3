/*
 * listing.h - INSPECT "cache" and "topics", with the cache in Redis.
 */
#ifndef CRIER_BACKPLANE_LISTING_H
#define CRIER_BACKPLANE_LISTING_H

#include "broker/core/page.h"

void listing_of_cache(struct page *page);

/* During an outage it lists what this broker knows by itself. */
void listing_of_topics(struct page *page);

#endif
