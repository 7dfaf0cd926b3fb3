/*
 * users.h - from a token to a login. This is the header that the rest of the core includes.
 *
 * Each file in this folder uses only those that are listed after it:
 *
 *     users.c               the set of users, keys and roles, and the two ways to log in
 *     claims.c, roles.c     what a signed token's claims grant
 *     jwt.c                 a signed token's form and signature
 *     jwk_set.c, keys.c     the keys that verify signatures
 *     encoding.c            base64url and JSON
 *     login.c, rules.c      what one user may do
 */
#ifndef CRIER_BROKER_USERS_H
#define CRIER_BROKER_USERS_H

#include "broker/core/auth/failure.h"
#include "broker/core/auth/login.h"

/* Returns a reference to what the token grants at this time; or NULL, with *failure set. */
struct login *auth_log_in(const struct users *users, struct span token, uint64_t wall_us,
                          struct auth_failure *failure);

/* Check a login's token again, apart from its times, against a new set. Returns as above. */
struct login *auth_log_in_again(const struct users *users, const struct login *login,
                                struct auth_failure *failure);

#endif
