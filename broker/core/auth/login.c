/*
 * login.c - builds a login as one block: the struct, the sorted pointers to its rules, and text.
 */
#include "broker/core/auth/login.h"

#include "proto/footprint.h"

#include <stdlib.h>

/* `write` gives four rights the same rules. Returns the first right that has this right's rules. */
static enum right find_first_alike(const struct user_desc *user, enum right right)
{
    enum right first = 0;
    while (first < right && !span_equal(user->rules[first], user->rules[right]))
        first++;
    return first;
}

struct login *auth_new_login(const struct user_desc *user, const struct token_proof *proof)
{
    struct span name = {(const uint8_t *)user->name, strlen(user->name) + 1};
    size_t rule_count = 0, text_size = name.size + proof->signed_text.size;
    for (enum right right = 0; right < RIGHT_COUNT; right++) {
        if (find_first_alike(user, right) == right) {
            rule_count += auth_count_rules(user->rules[right]);
            text_size += user->rules[right].size;
        }
    }
    size_t size = sizeof(struct login) + rule_count * sizeof(char *) + text_size;
    struct login *login = malloc(size);
    if (login == NULL)
        return NULL;

    const char **pointers = (const char **)(login + 1);
    uint8_t *text = (uint8_t *)(pointers + rule_count);
    *login = (struct login){.user = *user, .size = crier_footprint(size), .references = 1};
    login->user.name = (const char *)span_append(&text, name).data;
    for (enum right right = 0; right < RIGHT_COUNT; right++) {
        enum right first = find_first_alike(user, right);
        if (first == right) {
            login->user.rules[right] = span_append(&text, user->rules[right]);
            login->rules[right] = auth_sort_rules(pointers, login->user.rules[right]);
            pointers += login->rules[right].count;
        } else {
            login->user.rules[right] = login->user.rules[first];
            login->rules[right] = login->rules[first];
        }
    }
    login->proof = (struct token_proof){span_append(&text, proof->signed_text), proof->key};
    return login;
}

void auth_release_login(struct login *login)
{
    if (login != NULL && --login->references == 0)
        free(login);
}

const char *auth_right_name(enum right right)
{
    static const char *const names[RIGHT_COUNT] = {
        [RIGHT_READ] = "read", [RIGHT_DISPATCH] = "dispatch", [RIGHT_CACHE] = "cache",
        [RIGHT_TAKE] = "take", [RIGHT_CALL] = "call",         [RIGHT_SERVE] = "serve",
    };
    return names[right];
}
