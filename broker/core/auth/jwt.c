/*
 * jwt.c - the three parts of a signed token: header.claims.signature.
 *
 * A stranger writes the header, so it only selects among our own keys. The members jwk, jku, x5c
 * and x5u are never looked at. The claims are not even decoded until the signature is good.
 */
#include "broker/core/auth/jwt.h"

#include <openssl/err.h>

enum {
    MAX_TOKEN = 8192
};

/* A key is accepted by verifying the signature or, in a reload, by being the one that did. */
struct evidence {
    struct span signed_text, signature;
    const struct token_digest *known_key;
};

/* Returns the text before the first dot, and moves *rest past that dot. */
static struct span take_part(struct span *rest)
{
    struct span part = span_between(rest->data, memchr(rest->data, '.', rest->size));
    *rest = span_skip(*rest, part.size + 1);
    return part;
}

bool auth_has_jwt_form(struct span token)
{
    size_t dots = 0;
    for (size_t i = 0; i < token.size; i++)
        dots += token.data[i] == '.';
    return dots == 2;
}

static bool decode_part(struct span *out, uint8_t space[MAX_TOKEN], struct span part,
                        const char *what, struct auth_failure *failure)
{
    return auth_decode_base64url(out, space, MAX_TOKEN, part) ||
           auth_deny(failure, "%s is not canonical base64url, without padding", what);
}

static json_object *parse_part(struct span part, const char *what, struct auth_failure *failure)
{
    uint8_t space[MAX_TOKEN];
    struct span json;
    return decode_part(&json, space, part, what, failure) ? auth_parse_object(json, what, failure)
                                                          : NULL;
}

static bool check_header(enum algorithm *out, json_object *header, struct auth_failure *failure)
{
    struct span name = auth_string_member(header, "alg");
    if (span_is(name, "none"))
        return auth_deny(failure, "the token is not signed: its alg is none");
    if (json_object_object_get_ex(header, "crit", NULL))
        return auth_deny(failure, "the token's header has crit, but no extension is supported");
    for (*out = 0; *out < ALGORITHM_COUNT; ++*out)
        if (span_is(name, ALGORITHM_NAMES[*out]))
            return true;
    return auth_deny(failure, "the token's alg must be HS256, RS256, ES256 or EdDSA");
}

static bool is_signed_by(const struct key *key, const struct evidence *evidence)
{
    if (evidence->known_key != NULL)
        return memcmp(&key->fingerprint, evidence->known_key, sizeof(key->fingerprint)) == 0;
    return auth_verify_signature(key, evidence->signed_text, evidence->signature);
}

static const struct key *find_signer(const struct key_ring *ring, json_object *header,
                                     const struct evidence *evidence, struct auth_failure *failure)
{
    enum algorithm algorithm = ALGORITHM_COUNT;
    if (!check_header(&algorithm, header, failure))
        return NULL;
    struct span id = auth_string_member(header, "kid");
    bool has_algorithm = false, has_tried = false;
    for (const struct key *key = ring->keys; key < ring->keys + ring->count; key++) {
        has_algorithm |= key->algorithm == algorithm;
        if (key->algorithm != algorithm || (key->id != NULL && !span_is(id, key->id)))
            continue;
        if (is_signed_by(key, evidence))
            return key;
        has_tried = true;
    }
    const char *name = ALGORITHM_NAMES[algorithm];
    if (evidence->known_key != NULL)
        auth_deny(failure, "the broker no longer has the key that signed the token");
    else if (has_tried)
        auth_deny(failure, "the token's signature matches none of the broker's %s keys", name);
    else if (!has_algorithm)
        auth_deny(failure, "the token's alg is %s, and the broker has no key for that", name);
    else if (id.data == NULL)
        auth_deny(failure, "the token's header has no kid, to name a key in the JWK Set");
    else
        auth_deny(failure, "the token's kid names no %s key in the broker's JWK Set", name);
    return NULL;
}

static json_object *read_claims(struct token_digest *signer, const struct key_ring *ring,
                                const struct evidence *evidence, struct auth_failure *failure)
{
    struct span rest = evidence->signed_text;
    json_object *header = parse_part(take_part(&rest), "the token's header", failure);
    const struct key *key = header != NULL ? find_signer(ring, header, evidence, failure) : NULL;
    json_object_put(header);
    ERR_clear_error(); /* A TLS connection would take a queued error for its own. */
    if (key == NULL)
        return NULL;
    *signer = key->fingerprint;
    return parse_part(rest, "the token's payload", failure);
}

json_object *auth_open_jwt(struct token_proof *proof, const struct key_ring *ring,
                           struct span token, struct auth_failure *failure)
{
    if (token.size > MAX_TOKEN) {
        auth_deny(failure, "the token has %zu bytes, and the limit is %d", token.size, MAX_TOKEN);
        return NULL;
    }
    struct span signature = token;
    take_part(&signature);
    proof->signed_text = span_between(token.data, span_end(take_part(&signature)));

    uint8_t space[MAX_TOKEN];
    struct evidence evidence = {.signed_text = proof->signed_text};
    if (!decode_part(&evidence.signature, space, signature, "the token's signature", failure))
        return NULL;
    return read_claims(&proof->key, ring, &evidence, failure);
}

json_object *auth_reopen_jwt(const struct token_proof *proof, const struct key_ring *ring,
                             struct auth_failure *failure)
{
    struct token_digest signer;
    struct evidence evidence = {.signed_text = proof->signed_text, .known_key = &proof->key};
    struct span payload = proof->signed_text;
    if (memchr(payload.data, '.', payload.size) == NULL) {
        auth_deny(failure, "the saved token is malformed");
        return NULL;
    }
    /* Reading the header takes a third of the time, and only matters again to a key with an id. */
    take_part(&payload);
    for (const struct key *key = ring->keys; key < ring->keys + ring->count; key++) {
        if (key->id == NULL && is_signed_by(key, &evidence))
            return parse_part(payload, "the token's payload", failure);
    }
    return read_claims(&signer, ring, &evidence, failure);
}
