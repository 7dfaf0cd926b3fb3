/*
 * listings.h - the rows of INSPECT that belong to this broker. Each fills its page and sends it.
 */
#ifndef CRIER_BROKER_LISTINGS_H
#define CRIER_BROKER_LISTINGS_H

#include "broker/core/page.h"

void list_topics(struct page *page);
void list_clients(struct page *page);
void list_subscriptions(struct page *page);

/*
 * Pack the rows of "topics" from the page's `after` up to `end` (empty: all), taking `entries` for
 * the cache. False if the page ended first.
 */
bool list_topics_between(struct page *page, const struct index *entries, struct span end);

#endif
