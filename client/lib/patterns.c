/*
 * patterns.c - a table of exact patterns and a tree of the others.
 */
#include "client/lib/patterns.h"

#include "proto/topic.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

typedef struct crier_pattern_node node;

static unsigned hash_of(const struct crier_patterns *patterns, struct span name)
{
    return (unsigned)XXH3_64bits_withSeed(name.data, name.size, patterns->seed);
}

static node *named_child(const struct crier_patterns *patterns, const node *parent,
                         struct span name)
{
    node *child = NULL;
    if (parent->named != NULL) {
        unsigned hash = hash_of(patterns, name);
        HASH_FIND_BYHASHVALUE(hh, parent->named, name.data, name.size, hash, child);
    }
    return child;
}

static node *find_child(struct crier_patterns *patterns, node *parent, struct span name)
{
    if (span_is(name, "+"))
        return parent->any_one;
    return span_is(name, "#") ? parent->any_rest : named_child(patterns, parent, name);
}

static bool attach(struct crier_patterns *patterns, node *parent, node *child, struct span name)
{
    child->parent = parent;
    if (span_is(name, "+")) {
        parent->any_one = child;
    } else if (span_is(name, "#")) {
        parent->any_rest = child;
    } else {
        unsigned hash = hash_of(patterns, name);
        HASH_ADD_KEYPTR_BYHASHVALUE(hh, parent->named, name.data, name.size, hash, child);
        return CRIER_TABLE_HOLDS(child);
    }
    return true;
}

static void detach(node *parent, node *child)
{
    if (parent->any_one == child)
        parent->any_one = NULL;
    else if (parent->any_rest == child)
        parent->any_rest = NULL;
    else if (parent->named != NULL)
        HASH_DELETE(hh, parent->named, child);
}

static void prune(node *at)
{
    while (at->parent != NULL && at->subscription == NULL && at->named == NULL &&
           at->any_one == NULL && at->any_rest == NULL) {
        node *parent = at->parent;
        detach(parent, at);
        free(at);
        at = parent;
    }
}

static node *find_or_add_child(struct crier_patterns *patterns, node *parent, struct span name)
{
    node *child = find_child(patterns, parent, name);
    if (child != NULL)
        return child;
    child = calloc(1, sizeof(*child) + name.size);
    if (child != NULL && attach(patterns, parent, child, span_copy(child + 1, name)))
        return child;
    free(child);
    prune(parent);
    return NULL;
}

static node *descend(struct crier_patterns *patterns, struct span pattern,
                     node *step(struct crier_patterns *, node *, struct span))
{
    if (!crier_pattern_has_wildcard(pattern))
        return step(patterns, &patterns->exact, pattern);
    node *at = &patterns->wild;
    struct span level;
    while (at != NULL && crier_take_level(&level, &pattern))
        at = step(patterns, at, level);
    return at;
}

node *crier_patterns_add(struct crier_patterns *patterns, struct span pattern)
{
    return descend(patterns, pattern, find_or_add_child);
}

void crier_patterns_remove(node *at)
{
    at->subscription = NULL;
    prune(at);
}

struct crier_subscription *crier_patterns_find(struct crier_patterns *patterns, struct span pattern)
{
    const node *found = descend(patterns, pattern, find_child);
    return found != NULL ? found->subscription : NULL;
}

struct search {
    const struct crier_patterns *patterns;
    crier_pattern_visitor *visit;
    void *context;
};

static void visit_node(const struct search *search, const node *at)
{
    if (at != NULL && at->subscription != NULL)
        search->visit(at->subscription, search->context);
}

/* `rest` is the topic's levels below this node. */
static void search_below(const struct search *search, const node *at, struct span rest)
{
    while (at != NULL) {
        struct span level;
        visit_node(search, at->any_rest);
        if (!crier_take_level(&level, &rest)) {
            visit_node(search, at);
            return;
        }
        if (at->any_one != NULL)
            search_below(search, at->any_one, rest);
        at = named_child(search->patterns, at, level);
    }
}

void crier_patterns_match(const struct crier_patterns *patterns, struct span topic,
                          crier_pattern_visitor *visit, void *context)
{
    const struct search search = {patterns, visit, context};
    visit_node(&search, named_child(patterns, &patterns->exact, topic));

    const node *root = &patterns->wild;
    struct span first;
    if (crier_topic_is_reserved(topic) && crier_take_level(&first, &topic))
        root = named_child(patterns, root, first); /* No wildcard stands for a level with $. */
    search_below(&search, root, topic);
}
