/*
 * queue.h - the linked lists of queue(3) that we use, since musl and MSVC have no <sys/queue.h>.
 *
 * The names and arguments are those of queue(3), so a file includes one header or the other. A
 * `back` or `end` member holds the address of a pointer, which spares the first item a special
 * case. A macro may evaluate an argument several times.
 */
#ifndef CRIER_PROTO_QUEUE_H
#define CRIER_PROTO_QUEUE_H

#include <stddef.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): a tag or a member's name cannot be in parentheses. */

/* ---- A LIST grows at the front, and any item can leave. A zeroed one is empty. ---- */

#define LIST_HEAD(tag, type) \
    struct tag {             \
        struct type *first;  \
    }
#define LIST_ENTRY(type)           \
    struct {                       \
        struct type *next, **back; \
    }

#define LIST_FIRST(list) ((list)->first)
#define LIST_EMPTY(list) ((list)->first == NULL)
#define LIST_NEXT(item, link) ((item)->link.next)
#define LIST_FOREACH(item, list, link) \
    for ((item) = (list)->first; (item) != NULL; (item) = (item)->link.next)

#define LIST_INSERT_HEAD(list, item, link)                 \
    do {                                                   \
        if ((list)->first != NULL)                         \
            (list)->first->link.back = &(item)->link.next; \
        (item)->link.next = (list)->first;                 \
        (item)->link.back = &(list)->first;                \
        (list)->first = (item);                            \
    } while (0)

#define LIST_REMOVE(item, link)                               \
    do {                                                      \
        if ((item)->link.next != NULL)                        \
            (item)->link.next->link.back = (item)->link.back; \
        *(item)->link.back = (item)->link.next;               \
    } while (0)

/* ---- A STAILQ grows at the end, and only its first item can leave. ---- */

#define STAILQ_HEAD(tag, type)     \
    struct tag {                   \
        struct type *first, **end; \
    }
#define STAILQ_ENTRY(type) \
    struct {               \
        struct type *next; \
    }

#define STAILQ_FIRST LIST_FIRST
#define STAILQ_EMPTY LIST_EMPTY

#define STAILQ_INIT(list)             \
    do {                              \
        (list)->first = NULL;         \
        (list)->end = &(list)->first; \
    } while (0)

#define STAILQ_INSERT_TAIL(list, item, link) \
    do {                                     \
        (item)->link.next = NULL;            \
        *(list)->end = (item);               \
        (list)->end = &(item)->link.next;    \
    } while (0)

#define STAILQ_REMOVE_HEAD(list, link)            \
    do {                                          \
        (list)->first = (list)->first->link.next; \
        if ((list)->first == NULL)                \
            (list)->end = &(list)->first;         \
    } while (0)

/* ---- A TAILQ grows at both ends, and any item can leave. ---- */

#define TAILQ_HEAD STAILQ_HEAD
#define TAILQ_ENTRY LIST_ENTRY
#define TAILQ_HEAD_INITIALIZER(list) \
    {                                \
        NULL, &(list).first          \
    }

#define TAILQ_INIT STAILQ_INIT
#define TAILQ_FIRST LIST_FIRST
#define TAILQ_EMPTY LIST_EMPTY
#define TAILQ_NEXT LIST_NEXT
#define TAILQ_FOREACH LIST_FOREACH

#define TAILQ_INSERT_HEAD(list, item, link)   \
    do {                                      \
        if ((list)->first == NULL)            \
            (list)->end = &(item)->link.next; \
        LIST_INSERT_HEAD(list, item, link);   \
    } while (0)

#define TAILQ_INSERT_TAIL(list, item, link)   \
    do {                                      \
        (item)->link.back = (list)->end;      \
        STAILQ_INSERT_TAIL(list, item, link); \
    } while (0)

#define TAILQ_INSERT_BEFORE(later, item, link)   \
    do {                                         \
        (item)->link.next = (later);             \
        (item)->link.back = (later)->link.back;  \
        *(item)->link.back = (item);             \
        (later)->link.back = &(item)->link.next; \
    } while (0)

#define TAILQ_REMOVE(list, item, link)       \
    do {                                     \
        if ((item)->link.next == NULL)       \
            (list)->end = (item)->link.back; \
        LIST_REMOVE(item, link);             \
    } while (0)

#define TAILQ_CONCAT(list, other, link)              \
    do {                                             \
        if ((other)->first != NULL) {                \
            (other)->first->link.back = (list)->end; \
            *(list)->end = (other)->first;           \
            (list)->end = (other)->end;              \
            TAILQ_INIT(other);                       \
        }                                            \
    } while (0)

/* NOLINTEND(bugprone-macro-parentheses) */

#endif
