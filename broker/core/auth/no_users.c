/*
 * no_users.c - stands in for users.c where a broker can have no users, as inside a game.
 *
 * Linking this file instead leaves out the code for tokens, and with it OpenSSL and json-c. No set
 * of users can then be made, and the core asks for a login only if it has one.
 */
#include "broker/core/auth/users.h"

void broker_users_free(struct users *users)
{
    (void)users;
}

struct login *auth_log_in(const struct users *users, struct span token, uint64_t wall_us,
                          struct auth_failure *failure)
{
    (void)token;
    (void)wall_us;
    return auth_log_in_again(users, NULL, failure);
}

struct login *auth_log_in_again(const struct users *users, const struct login *login,
                                struct auth_failure *failure)
{
    (void)users;
    (void)login;
    auth_deny(failure, "this broker was built without users");
    return NULL;
}
