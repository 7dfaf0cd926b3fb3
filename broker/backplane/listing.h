/*
 * listing.h - INSPECT "cache", from Redis.
 */
#ifndef CRIER_BACKPLANE_LISTING_H
#define CRIER_BACKPLANE_LISTING_H

#include "broker/core/page.h"

void listing_of_cache(struct page *page);

#endif
