/*
 * list.h - a circular, doubly linked list whose nodes are members of the items.
 *
 * A list is a node that belongs to no item. An item can leave its list without naming the list.
 */
#ifndef CRIER_HANDLERS_LIST_H
#define CRIER_HANDLERS_LIST_H

#include <stdbool.h>
#include <stddef.h>

struct crier_list {
    struct crier_list *next, *previous;
};

/* Gives the item of this type that has `node` as this member. */
#define CRIER_ITEM(node, type, member) ((type *)(void *)((char *)(node)-offsetof(type, member)))

static inline void crier_list_init(struct crier_list *list)
{
    list->next = list->previous = list;
}

static inline bool crier_list_is_empty(const struct crier_list *list)
{
    return list->next == list;
}

static inline void crier_list_push_front(struct crier_list *list, struct crier_list *node)
{
    *node = (struct crier_list){.next = list->next, .previous = list};
    node->next->previous = node;
    list->next = node;
}

static inline void crier_list_push_back(struct crier_list *list, struct crier_list *node)
{
    crier_list_push_front(list->previous, node);
}

static inline void crier_list_remove(struct crier_list *node)
{
    node->previous->next = node->next;
    node->next->previous = node->previous;
}

/* Remove the first node, which must exist, and return it. */
static inline struct crier_list *crier_list_pop_front(struct crier_list *list)
{
    struct crier_list *first = list->next;
    list->next = first->next;
    list->next->previous = list;
    return first;
}

/* Move every item of `from` to the end of `list`. */
static inline void crier_list_take_all(struct crier_list *list, struct crier_list *from)
{
    if (crier_list_is_empty(from))
        return;
    from->next->previous = list->previous;
    list->previous->next = from->next;
    from->previous->next = list;
    list->previous = from->previous;
    crier_list_init(from);
}

#endif
