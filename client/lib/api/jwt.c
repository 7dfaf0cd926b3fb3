/*
 * jwt.c - reading the times in a token's claims.
 *
 * The result only schedules a warning, which is not worth linking a JSON library into every game.
 * OpenSSL is optional, so it cannot decode the base64 for us either.
 */
#include "client/lib/api/jwt.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#define SHORTEST_LIFETIME 0.001

static const char BASE64URL[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

/* Decode the text between the token's two dots. Returns false if there is none. */
static bool decode_claims(char out[CRIER_MAX_TOKEN], const char *token)
{
    const char *first = strchr(token, '.'), *last = strrchr(token, '.');
    if (first == last || strlen(token) > CRIER_MAX_TOKEN)
        return false;
    size_t size = 0;
    unsigned bits = 0, bit_count = 0;
    for (const char *at = first + 1; at < last; at++) {
        const char *digit = strchr(BASE64URL, *at);
        if (digit == NULL)
            return false;
        bits = bits << 6 | (unsigned)(digit - BASE64URL);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            out[size++] = (char)(bits >> bit_count);
        }
    }
    out[size] = '\0';
    return size > 0;
}

/* Returns the end of the JSON string whose opening quote is at `at`. */
static const char *skip_string(const char *at)
{
    for (at++; *at != '\0' && *at != '"'; at++)
        at += at[0] == '\\' && at[1] != '\0';
    return at + (*at == '"');
}

/* Returns the whole seconds of a claim in the outermost object, or 0. `key` includes its quotes. */
static double find_time(const char *json, const char *key)
{
    int depth = 0;
    while (*json != '\0') {
        if (*json != '"') {
            depth += (*json == '{') - (*json == '}');
            json++;
            continue;
        }
        bool is_key = depth == 1 && strncmp(json, key, strlen(key)) == 0;
        json = skip_string(json);
        json += strspn(json, " \t\r\n");
        if (is_key && *json == ':')
            return (double)strtoll(json + 1, NULL, 10);
    }
    return 0;
}

double crier_jwt_lifetime(const char *token, double now)
{
    char claims[CRIER_MAX_TOKEN];
    if (!decode_claims(claims, token))
        return 0;
    double expiry = find_time(claims, "\"exp\""), issued = find_time(claims, "\"iat\"");
    if (expiry <= 0)
        return 0;
    /* If the token seems to be issued in the future, this machine's clock is slow. */
    double left = expiry - (issued > now ? issued : now);
    return left > SHORTEST_LIFETIME ? left : SHORTEST_LIFETIME;
}
