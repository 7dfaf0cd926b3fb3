/*
 * users.c - who may connect: a configured user, or else the bearer of a signed token.
 */
#include "broker/core/auth/users.h"

#include "broker/core/auth/claims.h"
#include "broker/core/auth/jwk_set.h"
#include "broker/core/auth/jwt.h"
#include "proto/table.h"

#include <openssl/crypto.h>
#include <openssl/err.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MAX_TOKEN_TO_EXPLAIN = 1024
};

struct user {
    struct index_node by_name;
    struct login *login;
};

struct users {
    struct index by_name;
    struct crier_table by_digest;
    struct key_ring ring; /* This is empty unless signed tokens are accepted. */
    struct claim_policy policy;
    size_t role_count;
};

struct token_digest broker_digest_token(struct span token)
{
    struct token_digest digest = {0};
    SHA256(token.data, token.size, digest.bytes);
    return digest;
}

struct users *broker_users_new(void)
{
    struct users *users = calloc(1, sizeof(*users));
    if (users != NULL)
        users->policy.taken_names = &users->by_name;
    return users;
}

void broker_users_free(struct users *users)
{
    if (users == NULL)
        return;
    struct index_node *node;
    while ((node = index_remove_first(&users->by_name)) != NULL) {
        struct user *user = CONTAINER_OF(node, struct user, by_name);
        auth_release_login(user->login);
        free(user);
    }
    crier_table_free(&users->by_digest);
    auth_free_keys(&users->ring);
    auth_free_roles(&users->policy.roles);
    free(users->policy.issuer);
    free(users->policy.audience);
    free(users->policy.default_role);
    free(users);
}

/* The time that a lookup takes depends on this hash, which says nothing about a token's text. */
static uint64_t hash_digest(const struct token_digest *digest)
{
    return crier_hash((struct span){digest->bytes, sizeof(digest->bytes)}, 0);
}

static bool has_digest(const void *user, const void *digest)
{
    const struct token_digest *own = &((const struct user_desc *)user)->digest;
    return CRYPTO_memcmp(own, digest, sizeof(*own)) == 0;
}

bool broker_users_add(struct users *users, const struct user_desc *user)
{
    struct user *entry = malloc(sizeof(*entry));
    struct login *login = auth_new_login(user, &(struct token_proof){0});
    if (entry == NULL || login == NULL ||
        !crier_table_add(&users->by_digest, hash_digest(&user->digest), &login->user)) {
        auth_release_login(login);
        free(entry);
        return false;
    }
    login->size = 0;
    entry->login = login;
    index_add(&users->by_name, &entry->by_name, span_of(login->user.name));
    return true;
}

static const struct user_desc *desc_of(struct index_node *node)
{
    return node != NULL ? &CONTAINER_OF(node, struct user, by_name)->login->user : NULL;
}

const struct user_desc *broker_users_find(const struct users *users, const char *name)
{
    return desc_of(index_find(&users->by_name, span_of(name)));
}

const struct user_desc *broker_users_find_digest(const struct users *users,
                                                 const struct token_digest *digest)
{
    return crier_table_find(&users->by_digest, hash_digest(digest), has_digest, digest);
}

const struct user_desc *broker_users_next(const struct users *users, const struct user_desc *user)
{
    return desc_of(index_after(&users->by_name, span_of(user != NULL ? user->name : "")));
}

size_t broker_users_count(const struct users *users)
{
    return users != NULL ? users->by_digest.count + users->role_count : 0;
}

bool broker_users_add_keys(struct users *users, enum key_format format, struct span bytes,
                           struct key_report *report)
{
    struct key_ring *ring = &users->ring;
    struct auth_failure failure;
    size_t first = ring->count, skipped = 0;
    bool is_added = format == KEY_SECRET ? auth_add_secret(ring, bytes, &failure)
                    : format == KEY_PEM  ? auth_add_pem(ring, bytes, &failure)
                                         : auth_add_jwk_set(ring, bytes, &skipped, &failure);
    ERR_clear_error();
    if (!is_added)
        snprintf(report->text, sizeof(report->text), "%s", failure.cause);
    else if (format == KEY_JWK_SET)
        snprintf(report->text, sizeof(report->text), "keys: %zu used, %zu skipped",
                 ring->count - first, skipped);
    else
        snprintf(report->text, sizeof(report->text), "%s",
                 ALGORITHM_NAMES[ring->keys[first].algorithm]);
    return is_added;
}

static bool copy_if_set(char **out, const char *text)
{
    return text[0] == '\0' || (*out = strdup(text)) != NULL;
}

bool broker_users_expect_claims(struct users *users, const char *issuer, const char *audience,
                                const char *default_role)
{
    return copy_if_set(&users->policy.issuer, issuer) &&
           copy_if_set(&users->policy.audience, audience) &&
           copy_if_set(&users->policy.default_role, default_role);
}

struct role *broker_users_add_role(struct users *users, const char *name)
{
    struct role *role = auth_add_role(&users->policy.roles, name);
    users->role_count += role != NULL;
    return role;
}

bool broker_users_have_role(const struct users *users, const char *name)
{
    return auth_find_role(&users->policy.roles, span_of(name)) != NULL;
}

static const struct user_desc *find_by_token(const struct users *users, struct span token)
{
    struct token_digest digest = broker_digest_token(token);
    return broker_users_find_digest(users, &digest);
}

/* A hash that was made with `echo TOKEN | sha256sum` covers the newline that echo adds. */
static bool was_hashed_with_newline(const struct users *users, struct span token)
{
    uint8_t line[MAX_TOKEN_TO_EXPLAIN + 1];
    if (token.size > MAX_TOKEN_TO_EXPLAIN)
        return false;
    line[span_copy(line, token).size] = '\n';
    return find_by_token(users, (struct span){line, token.size + 1}) != NULL;
}

/* Returns NULL if the token is to be read as a JWT. */
static const char *explain_unknown_token(const struct users *users, struct span token)
{
    if (token.size == 0)
        return "this broker asks for a token";
    uint8_t last = token.data[token.size - 1];
    if (last == '\n' || last == '\r')
        return "the token is not that of any user: it ends with a newline";
    if (last == ' ' || last == '\t')
        return "the token is not that of any user: it ends with white space";
    if (span_starts_with(token, span_of("Bearer ")))
        return "the token is not that of any user: send it without the word Bearer";
    bool is_jwt = auth_has_jwt_form(token);
    if (is_jwt && users->ring.count > 0)
        return NULL;
    if (was_hashed_with_newline(users, token))
        return "the broker has the hash of this token with a newline at its end: make the hash "
               "again with printf %s instead of echo";
    if (users->ring.count > 0)
        return "the token is not that of any user, nor a JWT, which has three parts";
    return is_jwt ? "the token is not that of any user, and the broker has no [tokens] for a JWT"
                  : "the token is not that of any user";
}

static struct login *retain_login(const struct user_desc *user)
{
    struct login *login = CONTAINER_OF(user, struct login, user);
    login->references++;
    return login;
}

static struct login *log_in_with_jwt(const struct users *users, struct span token, uint64_t wall_us,
                                     struct auth_failure *failure)
{
    struct token_proof proof;
    json_object *claims = auth_open_jwt(&proof, &users->ring, token, failure);
    if (claims == NULL)
        return NULL;
    struct login *login = auth_accept_claims(&users->policy, claims, &proof, failure);
    /* The times come last, because `expired` says that the token is otherwise good. */
    if (login != NULL && !auth_check_times(claims, wall_us, failure)) {
        auth_release_login(login);
        login = NULL;
    }
    json_object_put(claims);
    return login;
}

struct login *auth_log_in(const struct users *users, struct span token, uint64_t wall_us,
                          struct auth_failure *failure)
{
    const struct user_desc *user = token.size > 0 ? find_by_token(users, token) : NULL;
    if (user != NULL)
        return retain_login(user);
    const char *cause = explain_unknown_token(users, token);
    if (cause == NULL)
        return log_in_with_jwt(users, token, wall_us, failure);
    auth_deny(failure, "%s", cause);
    return NULL;
}

struct login *auth_log_in_again(const struct users *users, const struct login *login,
                                struct auth_failure *failure)
{
    if (login->proof.signed_text.size > 0) {
        json_object *claims = auth_reopen_jwt(&login->proof, &users->ring, failure);
        struct login *fresh =
            claims != NULL ? auth_accept_claims(&users->policy, claims, &login->proof, failure)
                           : NULL;
        json_object_put(claims);
        return fresh;
    }
    const struct user_desc *user = broker_users_find_digest(users, &login->user.digest);
    if (user != NULL && strcmp(user->name, login->user.name) == 0)
        return retain_login(user);
    auth_deny(failure, "this client's token is no longer valid");
    return NULL;
}
