/*
 * users.h - who may connect, and which topics each may use.
 *
 * Only a token's SHA-256 is kept. A NULL user stands for a broker with no users: all is allowed.
 */
#ifndef CRIER_BROKER_USERS_H
#define CRIER_BROKER_USERS_H

#include "broker/core/index.h"
#include "broker/core/table.h"
#include "proto/buffer.h"

enum {
    TOKEN_DIGEST_SIZE = 32
};

struct token_digest {
    uint8_t bytes[TOKEN_DIGEST_SIZE];
};

struct user {
    struct index_node by_name;
    struct token_digest digest;
    struct crier_buffer read, write; /* Patterns, each with a NUL after it. */
    bool hold, inspect;
    char name[];
};

struct users {
    struct index by_name;
    struct table by_digest;
};

/* An empty set, or NULL. Free accepts NULL. */
struct users *users_new(void);
void users_free(struct users *users);

struct token_digest token_digest(struct span token);

/* Add a user with no rights, whose name and digest the caller has found to be new. Or NULL. */
struct user *users_add(struct users *users, const char *name, const struct token_digest *digest);

/* Add a valid pattern to a user's `read` or `write`. False if memory is short. */
bool user_add_rule(struct crier_buffer *rules, const char *pattern);

struct user *users_find(const struct users *users, const char *name);
struct user *users_find_by_digest(const struct users *users, const struct token_digest *digest);

/* Whether one rule covers this topic, or the whole of this pattern. */
bool user_may_read(const struct user *user, struct span pattern);
bool user_may_write(const struct user *user, struct span topic);

#endif
