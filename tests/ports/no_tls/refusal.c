/*
 * refusal.c - what a libcrier without TLS says when it is asked for TLS.
 */
#include "tests/client/lib/player.h"

TEST(a_tls_address_is_refused_and_the_reason_is_the_build)
{
    const char *const lists[] = {"tls://127.0.0.1", "127.0.0.1:1, tls://127.0.0.1:2"};
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        crier *client;
        ck_assert_int_eq(crier_open(&client, lists[i], NULL), CRIER_ETLS);
        assert_contains(crier_servers_problem(lists[i]), "built without TLS");
    }
    assert_contains(crier_strerror(CRIER_ETLS), "built without TLS");
    assert_contains(crier_ca_file_problem(temp_file("ca.pem", "")), "built without TLS");
}

TEST(a_plain_address_works_even_with_a_ca_file)
{
    struct crierd *broker = CRIERD(NULL);
    ck_assert_ptr_null(crier_servers_problem(broker->address));
    player_close(PLAYER(broker->address, .ca_file = temp_path("unused.pem")));
    crierd_stop(broker);
}
