/*
 * candidates.c - walking the names of an index that a pattern might match.
 */
#include "broker/core/candidates.h"

#include "proto/topic.h"

/* The node, if its name begins as every match must. */
static struct index_node *in_range(struct index_node *node, struct span pattern)
{
    if (node == NULL || pattern.size == 0)
        return node;
    struct span prefix = crier_pattern_prefix(pattern);
    bool exact = prefix.size == pattern.size;
    bool inside = exact ? span_equal(node->name, prefix) : span_starts_with(node->name, prefix);
    return inside ? node : NULL;
}

/* The shortest "a/b/" that `name` begins with and under which nothing matches; or empty. */
static struct span barren_parent(struct span name, struct span pattern)
{
    struct span rest = name, level, wanted;
    while (crier_take_level(&level, &rest) && rest.data != NULL) {
        if (!crier_take_level(&wanted, &pattern) || span_is(wanted, "#"))
            break;
        if (pattern.data == NULL || !(span_is(wanted, "+") || span_equal(wanted, level)))
            return span_between(name.data, rest.data);
    }
    return (struct span){0};
}

struct index_node *first_candidate(const struct index *index, struct span pattern)
{
    return in_range(index_from(index, crier_pattern_prefix(pattern)), pattern);
}

struct index_node *next_candidate(const struct index *index, struct index_node *node,
                                  struct span pattern)
{
    struct index_node *next = index_next(node);
    struct span barren = pattern.size > 0 ? barren_parent(node->name, pattern) : (struct span){0};
    if (next != NULL && barren.size > 0 && span_starts_with(next->name, barren)) {
        uint8_t beyond[CRIER_MAX_TOPIC];
        struct span key = span_copy(beyond, barren);
        beyond[key.size - 1] = '/' + 1;
        next = index_from(index, key);
    }
    return in_range(next, pattern);
}

struct index_node *candidate_after(const struct index *index, struct span name, struct span pattern)
{
    if (span_compare(name, crier_pattern_prefix(pattern)) < 0)
        return first_candidate(index, pattern);
    return in_range(index_after(index, name), pattern);
}
