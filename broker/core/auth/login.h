/*
 * login.h - what one token grants: a name, rules and limits.
 */
#ifndef CRIER_BROKER_LOGIN_H
#define CRIER_BROKER_LOGIN_H

#include "broker/base/container.h"
#include "broker/core/auth/rules.h"
#include "broker/core/broker.h"

/* This is what a reload needs to check a signed token again. It cannot be used to log in. */
struct token_proof {
    struct span signed_text; /* This is the token without its signature. */
    struct token_digest key; /* This is the fingerprint of the key that verified the signature. */
};

/* Sessions share a login by reference, so it outlives a reload. */
struct login {
    struct user_desc user;
    uint64_t expires_us; /* The token expires this long after 1970; with 0, never. */
    size_t size;         /* It takes this much memory that the set of users does not. */
    size_t references;
    struct rule_set rules[RIGHT_COUNT]; /* These point into user.rules. */
    struct token_proof proof;           /* This is empty for a configured user. */
};

/* Copy the user and the proof. Returns one reference, or NULL if memory is short. */
struct login *auth_new_login(const struct user_desc *user, const struct token_proof *proof);

void auth_release_login(struct login *login); /* Accepts NULL. */

/* Returns the verb for a right, to put in a message. */
const char *auth_right_name(enum right right);

/*
 * Returns whether one of the user's rules covers this topic, or the whole of this pattern. The user
 * is a login's; or NULL, for a broker that has no users, where everything is allowed.
 */
static inline bool auth_allows(const struct user_desc *user, enum right right, struct span pattern)
{
    return user == NULL ||
           auth_rules_cover(CONTAINER_OF(user, struct login, user)->rules[right], pattern);
}

#endif
