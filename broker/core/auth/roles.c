/*
 * roles.c - turns a role's rules and a token's claims into ordinary patterns.
 *
 * Every value that goes into a rule could be a user's name, so it has no slash or wildcard and
 * cannot widen the rule. The rules are counted before any is built.
 */
#include "broker/core/auth/roles.h"

#include "broker/base/minmax.h"
#include "proto/buffer.h"
#include "proto/text.h"
#include "proto/topic.h"

#include <assert.h>
#include <stdlib.h>

enum {
    MAX_CLAIMS = 16, /* A role's rules may use this many different claims. */
    MAX_VALUES = 64, /* A claim's array may have this many values. */
};

/* A pattern has no control character, so in `text` the byte N + 1 stands for the role's claim N. */
struct rule {
    struct rule *next;
    unsigned rights, claims; /* These are sets of bits. */
    uint8_t text[];
};

struct role {
    struct index_node node;
    struct user_desc user; /* Only the limits and the switches are used. */
    struct rule *rules;
    char *claims[MAX_CLAIMS];
    size_t claim_count;
    char name[];
};

/* These are the values that one token gives to each claim of a role. */
struct bindings {
    struct span values[MAX_CLAIMS][MAX_VALUES];
    size_t counts[MAX_CLAIMS];
};

struct role *auth_add_role(struct index *roles, const char *name)
{
    struct role *role = calloc(1, sizeof(*role) + strlen(name) + 1);
    if (role != NULL)
        index_add(roles, &role->node, span_copy(role->name, span_of(name)));
    return role;
}

const struct role *auth_find_role(const struct index *roles, struct span name)
{
    return CONTAINER_OR_NULL(index_find(roles, name), struct role, node);
}

void auth_free_roles(struct index *roles)
{
    struct role *role;
    while ((role = CONTAINER_OR_NULL(index_remove_first(roles), struct role, node)) != NULL) {
        for (struct rule *rule = role->rules, *next; rule != NULL; rule = next) {
            next = rule->next;
            free(rule);
        }
        for (size_t i = 0; i < role->claim_count; i++)
            free(role->claims[i]);
        free(role);
    }
}

bool broker_is_user_name(struct span name)
{
    return crier_text_is_name(name) && crier_topic_check(name) == NULL &&
           memchr(name.data, '/', name.size) == NULL;
}

void broker_role_set_limits(struct role *role, const struct user_desc *user)
{
    role->user = (struct user_desc){.limits = user->limits,
                                    .may_hold = user->may_hold,
                                    .may_inspect = user->may_inspect,
                                    .is_admin = user->is_admin};
}

/* Set *out to the number of a claim, which is added if it is new. Returns NULL, or an error. */
static const char *number_claim(size_t *out, struct role *role, struct span name)
{
    for (*out = 0; *out < role->claim_count; ++*out)
        if (span_is(name, role->claims[*out]))
            return NULL;
    if (role->claim_count == MAX_CLAIMS)
        return "a role may use at most 16 different claims";
    role->claims[*out] = strndup((const char *)name.data, name.size);
    if (role->claims[*out] == NULL)
        return "out of memory";
    role->claim_count++;
    return NULL;
}

/* Returns NULL, or an error. */
static const char *compile_rule(struct rule *rule, struct role *role, const char *pattern)
{
    uint8_t *out = rule->text;
    for (const char *at = pattern; *at != '\0'; at++) {
        if (*at != '{') {
            *out++ = (uint8_t)*at;
            continue;
        }
        struct span name = {(const uint8_t *)at + 1, strcspn(at + 1, "{}/")};
        const char *end = at + 1 + name.size;
        if (*end != '}' || name.size == 0)
            return "a { must begin {user} or {CLAIM}, and a claim's name has no /";
        if (span_is(name, "user"))
            name = span_of("sub");
        else if ((at > pattern && at[-1] != '/') || (end[1] != '\0' && end[1] != '/'))
            return "a claim must be a whole level, as in room/{room}/#";

        size_t claim;
        const char *error = number_claim(&claim, role, name);
        if (error != NULL)
            return error;
        rule->claims |= 1U << claim;
        *out++ = (uint8_t)(claim + 1);
        at = end;
    }
    return NULL;
}

const char *broker_role_add_rule(struct role *role, unsigned rights, const char *pattern)
{
    const char *error = crier_pattern_check(span_of(pattern));
    if (error != NULL)
        return error;
    struct rule *rule = calloc(1, sizeof(*rule) + strlen(pattern) + 1);
    error = rule != NULL ? compile_rule(rule, role, pattern) : "out of memory";
    if (error != NULL) {
        free(rule);
        return error;
    }
    rule->rights = rights;
    rule->next = role->rules;
    role->rules = rule;
    return NULL;
}

static bool bind_value(struct span *out, json_object *value, const char *claim,
                       struct auth_failure *failure)
{
    if (json_object_is_type(value, json_type_int)) {
        const char *decimal = json_object_get_string(value);
        if (decimal == NULL)
            return auth_fail_for_memory(failure);
        *out = span_of(decimal);
        return true;
    }
    *out = auth_string_of(value);
    if (out->data == NULL)
        return auth_deny(failure,
                         "the token's claim %.64s must be a string, an integer of up to 64 bits, "
                         "or an array of those",
                         claim);
    return broker_is_user_name(*out) ||
           auth_deny(failure, "a value of the token's claim %.64s must be " USER_NAME_RULE, claim);
}

static bool bind_claims(struct bindings *out, const struct role *role, json_object *claims,
                        struct auth_failure *failure)
{
    for (size_t claim = 0; claim < role->claim_count; claim++) {
        const char *name = role->claims[claim];
        json_object *value = NULL;
        bool is_present = json_object_object_get_ex(claims, name, &value);
        bool is_array = json_object_is_type(value, json_type_array);
        out->counts[claim] = is_array ? json_object_array_length(value) : is_present;
        if (out->counts[claim] > MAX_VALUES)
            return auth_deny(failure, "the token's claim %.64s has more than %d values", name,
                             MAX_VALUES);
        for (size_t i = 0; i < out->counts[claim]; i++)
            if (!bind_value(&out->values[claim][i],
                            is_array ? json_object_array_get_idx(value, i) : value, name, failure))
                return false;
    }
    return true;
}

/* Returns how many patterns a rule gives, but no more than MAX_RULES + 1. */
static size_t count_combinations(const struct rule *rule, const struct bindings *bindings)
{
    size_t count = 1;
    for (size_t claim = 0; claim < MAX_CLAIMS; claim++)
        if (rule->claims >> claim & 1)
            count = MIN(count * bindings->counts[claim], MAX_RULES + 1);
    return count;
}

static bool check_rule_count(const struct role *role, const struct bindings *bindings,
                             struct auth_failure *failure)
{
    size_t count = 0;
    for (const struct rule *rule = role->rules; rule != NULL; rule = rule->next)
        count += count_combinations(rule, bindings);
    return count <= MAX_RULES ||
           auth_deny(failure, "the token's claims give its role more than %d rules", MAX_RULES);
}

/* Write a rule's Nth pattern and a NUL. Returns the size of both, or 0 if they do not fit. */
static size_t fill_rule(uint8_t out[CRIER_MAX_TOPIC + 1], const struct rule *rule,
                        const struct bindings *bindings, size_t combination)
{
    struct span chosen[MAX_CLAIMS] = {0};
    for (size_t claim = 0; rule->claims >> claim != 0; claim++) {
        if (rule->claims >> claim & 1) {
            assert(bindings->counts[claim] > 0); /* An empty claim leaves no combination. */
            chosen[claim] = bindings->values[claim][combination % bindings->counts[claim]];
            combination /= bindings->counts[claim];
        }
    }
    size_t size = 0;
    for (const uint8_t *at = rule->text; *at != '\0'; at++) {
        struct span part = *at <= MAX_CLAIMS ? chosen[*at - 1] : (struct span){at, 1};
        if (size + part.size > CRIER_MAX_TOPIC)
            return 0;
        size += span_copy(out + size, part).size;
    }
    out[size] = '\0';
    return size + 1;
}

static bool expand_rule(struct crier_buffer out[RIGHT_COUNT], const struct rule *rule,
                        const struct bindings *bindings, struct auth_failure *failure)
{
    for (size_t i = 0, count = count_combinations(rule, bindings); i < count; i++) {
        uint8_t space[CRIER_MAX_TOPIC + 1];
        struct span pattern = {space, fill_rule(space, rule, bindings, i)};
        if (pattern.size == 0)
            return auth_deny(failure, "the token's claims make a rule longer than %d bytes",
                             CRIER_MAX_TOPIC);
        for (enum right right = 0; right < RIGHT_COUNT; right++) {
            if (rule->rights >> right & 1)
                crier_buffer_append(&out[right], pattern);
            if (out[right].failed)
                return auth_fail_for_memory(failure);
        }
    }
    return true;
}

struct login *auth_apply_role(const struct role *role, json_object *claims,
                              const struct token_proof *proof, struct auth_failure *failure)
{
    struct bindings bindings = {0};
    struct crier_buffer patterns[RIGHT_COUNT] = {0};
    bool is_good =
        bind_claims(&bindings, role, claims, failure) && check_rule_count(role, &bindings, failure);
    for (const struct rule *rule = role->rules; rule != NULL && is_good; rule = rule->next)
        is_good = expand_rule(patterns, rule, &bindings, failure);

    struct user_desc user = role->user;
    user.name = (const char *)auth_string_member(claims, "sub").data;
    for (enum right right = 0; right < RIGHT_COUNT; right++)
        user.rules[right] = crier_buffer_span(&patterns[right]);
    struct login *login = is_good ? auth_new_login(&user, proof) : NULL;
    if (is_good && login == NULL)
        auth_fail_for_memory(failure);
    for (enum right right = 0; right < RIGHT_COUNT; right++)
        crier_buffer_free(&patterns[right]);
    return login;
}
