/*
 * users.c - who may connect, and which topics each may use.
 */
#include "broker/core/users.h"

#include "proto/topic.h"

#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <stdlib.h>

struct users *users_new(void)
{
    return calloc(1, sizeof(struct users));
}

void users_free(struct users *users)
{
    if (users == NULL)
        return;
    struct index_node *node;
    while ((node = index_pop(&users->by_name)) != NULL) {
        struct user *user = CONTAINER_OF(node, struct user, by_name);
        crier_buffer_free(&user->read);
        crier_buffer_free(&user->write);
        free(user);
    }
    table_free(&users->by_digest);
    free(users);
}

struct token_digest token_digest(struct span token)
{
    struct token_digest digest = {0};
    SHA256(token.data, token.size, digest.bytes);
    return digest;
}

/* The time that a lookup takes depends on this hash, which says nothing of a token's text. */
static uint64_t hash_of(const struct token_digest *digest)
{
    return table_hash((struct span){digest->bytes, TOKEN_DIGEST_SIZE}, 0);
}

static bool has_digest(const void *user, const void *digest)
{
    return CRYPTO_memcmp(&((const struct user *)user)->digest, digest, TOKEN_DIGEST_SIZE) == 0;
}

struct user *users_add(struct users *users, const char *name, const struct token_digest *digest)
{
    struct user *user = calloc(1, sizeof(*user) + strlen(name) + 1);
    if (user == NULL || !table_add(&users->by_digest, hash_of(digest), user)) {
        free(user);
        return NULL;
    }
    user->digest = *digest;
    index_add(&users->by_name, &user->by_name, span_copy(user->name, span_of(name)));
    return user;
}

bool user_add_rule(struct crier_buffer *rules, const char *pattern)
{
    crier_buffer_append(rules, (struct span){(const uint8_t *)pattern, strlen(pattern) + 1});
    return !rules->failed;
}

struct user *users_find(const struct users *users, const char *name)
{
    return CONTAINER_OR_NULL(index_find(&users->by_name, span_of(name)), struct user, by_name);
}

struct user *users_find_by_digest(const struct users *users, const struct token_digest *digest)
{
    return table_find(&users->by_digest, hash_of(digest), has_digest, digest);
}

static bool rules_cover(const struct crier_buffer *rules, struct span pattern)
{
    for (size_t at = 0; at < rules->size;) {
        struct span rule = span_of((const char *)rules->data + at);
        if (crier_pattern_covers(rule, pattern))
            return true;
        at += rule.size + 1;
    }
    return false;
}

bool user_may_read(const struct user *user, struct span pattern)
{
    return user == NULL || rules_cover(&user->read, pattern);
}

bool user_may_write(const struct user *user, struct span topic)
{
    return user == NULL || rules_cover(&user->write, topic);
}
