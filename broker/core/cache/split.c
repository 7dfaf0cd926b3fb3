/*
 * split.c - the cache as a whole, when its local topics are here and the rest is on a back plane.
 *
 * A pattern may cover both kinds of topic. Its scan asks the back plane for a slice, and puts the
 * local entries in between as that slice is offered, so the scan's owner sees one ordered cache.
 */
#include "broker/core/cache/split.h"

#include "broker/core/cache/local.h"
#include "broker/core/session/memory.h"

/* A merge lasts for one slice. */
struct merge {
    struct scan shared; /* The back plane is given this. */
    struct scan *whole;
    struct router *router;
    bool was_cut_short;
    struct span last; /* The topics up to this one have been dealt with. */
    uint8_t last_bytes[MAX_SCAN_CURSOR];
};

static struct merge *merge_of(struct scan *scan)
{
    return CONTAINER_OF(scan, struct merge, shared);
}

/* Offer the local entries up to `end`, or all if it is empty. False if the slice ends first. */
static bool offer_local_entries(struct merge *merge, struct span end)
{
    struct span stop =
        cache_offer_entries(merge->router->local_backend, merge->whole, merge->last, end);
    merge->was_cut_short = stop.size > 0;
    merge->last = span_copy(merge->last_bytes, merge->was_cut_short ? stop : end);
    return !merge->was_cut_short;
}

/* A broker that has other local patterns may have stored a local topic on the back plane. */
static bool offer_shared_message(struct scan *scan, const struct cached_message *message)
{
    struct merge *merge = merge_of(scan);
    if (routing_is_local(merge->router, message->topic))
        return true;
    if (!span_equal(message->topic, merge->last) && !offer_local_entries(merge, message->topic))
        return false;
    merge->was_cut_short = !merge->whole->offer(merge->whole, message);
    return !merge->was_cut_short;
}

static void end_merged_slice(struct scan *scan, struct span last)
{
    struct merge *merge = merge_of(scan);
    if (!merge->was_cut_short)
        offer_local_entries(merge, last);
    merge->whole->end_slice(merge->whole, merge->last);
    session_deallocate(merge->router->all, merge, sizeof(*merge));
}

/* A list of names is of use without the back plane's, so that scan goes on with the local ones. */
static void fail_merged_slice(struct scan *scan, enum crier_code code, const char *cause)
{
    struct merge *merge = merge_of(scan);
    if (scan->names_only) {
        end_merged_slice(scan, span_of(""));
        return;
    }
    merge->whole->fail(merge->whole, code, cause);
    session_deallocate(merge->router->all, merge, sizeof(*merge));
}

void cache_scan(struct router *router, struct scan *scan)
{
    struct backend *backend = routing_backend_of(router, scan->pattern);
    if (backend->local_pattern_count == 0) {
        backend->scan(backend, scan);
        return;
    }
    struct merge *merge = session_allocate(router->all, sizeof(*merge));
    if (merge == NULL) {
        scan->fail(scan, CRIER_CODE_FULL, "the broker is out of memory");
        return;
    }
    merge->shared = *scan;
    merge->shared.offer = offer_shared_message;
    merge->shared.end_slice = end_merged_slice;
    merge->shared.fail = fail_merged_slice;
    merge->whole = scan;
    merge->router = router;
    merge->last = span_copy(merge->last_bytes, scan->after);
    backend->scan(backend, &merge->shared);
}

bool cache_remove_owned(struct router *router, struct session *owner)
{
    struct reply_handle handle = {owner, 0};
    struct backend *local = router->local_backend, *shared = router->backend;
    return local->remove_owned(local, handle) &&
           (!owner->extras->owns_shared_entries || shared->remove_owned(shared, handle));
}
