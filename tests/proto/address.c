/*
 * address.c - addresses as people type them.
 */
#include "proto/address.h"
#include "tests/support/support.h"

static const struct {
    const char *text;
    struct crier_address parsed;
} good[] = {
    {"127.0.0.1:7000", {CRIER_TRANSPORT_TCP, 7000, "127.0.0.1"}},
    {"  localhost:0 ", {CRIER_TRANSPORT_TCP, 0, "localhost"}},
    {"localhost", {CRIER_TRANSPORT_TCP, 7477, "localhost"}},
    {"[::1]:65535", {CRIER_TRANSPORT_TCP, 65535, "::1"}},
    {"[::1]", {CRIER_TRANSPORT_TCP, 7477, "::1"}},
    {"tls://localhost:1", {CRIER_TRANSPORT_TLS, 1, "localhost"}},
    {"tls://[::1]", {CRIER_TRANSPORT_TLS, 7477, "::1"}},
    {"unix:/run/my games/a:1", {CRIER_TRANSPORT_UNIX, 7477, "/run/my games/a:1"}},
};

static const struct {
    const char *text, *cause;
} bad[] = {
    {"", "empty"},
    {"  ", "empty"},
    {":7477", "host is missing"},
    {"[]:7477", "host is missing"},
    {"tls://", "host is missing"},
    {"localhost:", "port"},
    {"localhost:65536", "port"},
    {"localhost:4294974773", "port"},
    {"localhost:-1", "port"},
    {"localhost:http", "port"},
    {"[::1]7477", "port"},
    {"[::1:7477", "]"},
    {"::1", "brackets"},
    {"tcp://localhost:7477", "schemes"},
    {"/run/crier.sock", "unix:"},
    {"local host", "space"},
    {"local\nhost", "control"},
    {"unix:", "path"},
};

TEST(address_is_split_into_its_parts)
{
    for (size_t i = 0; i < COUNT_OF(good); i++) {
        struct crier_address address;
        ck_assert_pstr_eq(crier_address_parse(&address, span_of(good[i].text)), NULL);
        ck_assert_int_eq(address.transport, good[i].parsed.transport);
        ck_assert_int_eq(address.port, good[i].parsed.port);
        ck_assert_str_eq(address.host, good[i].parsed.host);
    }
}

TEST(bad_address_is_refused_with_the_cause)
{
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        struct crier_address address = {.port = 1};
        const char *problem = crier_address_parse(&address, span_of(bad[i].text));
        ck_assert_msg(problem != NULL, "%s is accepted", bad[i].text);
        assert_contains(problem, bad[i].cause);
        ck_assert_int_eq(address.port, 1);
    }
}

TEST(host_and_path_have_their_limits)
{
    struct crier_address address;
    ck_assert_ptr_null(crier_address_parse(&address, span_of(repeated("a", 253))));
    ck_assert_uint_eq(strlen(address.host), 253);
    assert_contains(crier_address_parse(&address, span_of(repeated("a", 254))), "253");

    const char *longest = textf("unix:%s", repeated("a", 107));
    ck_assert_ptr_null(crier_address_parse(&address, span_of(longest)));
    assert_contains(crier_address_parse(&address, span_of(textf("%sa", longest))), "107");
}
