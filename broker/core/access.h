/*
 * access.h - changing the users of a running broker.
 */
#ifndef CRIER_BROKER_ACCESS_H
#define CRIER_BROKER_ACCESS_H

#include "broker/core/users.h"

struct broker;

/*
 * The broker takes `users` (NULL: anyone may do anything) and frees the earlier ones. A session
 * whose token no longer names its user ends with `denied`. The others go on, less the
 * subscriptions and the will that their new rules forbid, for each of which they get an ERROR.
 */
void broker_set_users(struct broker *broker, struct users *users);

#endif
