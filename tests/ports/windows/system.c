/*
 * system.c - what only libcrier for Windows does: its trusted roots, its paths, and its event.
 */
#include "tests/client/lib/stage.h"

#include <openssl/x509.h>
#include <wincrypt.h>

static const char *start_tls_broker(const struct certificate *authority)
{
    struct certificate *own = certificate_issue(authority, CERTIFICATE_GOOD);
    const char *address = textf("tls://%s", loopback_address(loopback_reserve_port()));
    CRIERD("--listen", address, "--tls-cert", own->file, "--tls-key", own->key_file);
    return address;
}

/* The store is that of the Wine prefix which check-windows has made. */
static const CERT_CONTEXT *install_root(const struct certificate *authority)
{
    unsigned char *der = NULL;
    int size = i2d_X509(authority->x509, &der);
    HCERTSTORE store =
        CertOpenStore(CERT_STORE_PROV_SYSTEM_W, 0, 0, CERT_SYSTEM_STORE_LOCAL_MACHINE, L"ROOT");
    const CERT_CONTEXT *root;
    ck_assert(CertAddEncodedCertificateToStore(store, X509_ASN_ENCODING, der, (DWORD)size,
                                               CERT_STORE_ADD_ALWAYS, &root));
    return root;
}

static void assert_untrusted(const char *address)
{
    struct player *ann = OFFLINE_PLAYER(address);
    play_until(ann, ann->told[CRIER_DISCONNECTED].times > 0 || crier_is_connected(ann->client));
    assert_contains(ann->told[CRIER_DISCONNECTED].text, "certificate");
    crier_close(ann->client, 0);
}

TEST(a_root_in_the_store_of_windows_is_trusted_unless_it_is_for_another_purpose)
{
    struct certificate *authority = certificate_authority();
    const char *address = start_tls_broker(authority);
    assert_untrusted(address);

    const CERT_CONTEXT *root = install_root(authority);
    CertControlStore(root->hCertStore, 0, CERT_STORE_CTRL_COMMIT, NULL);
    player_close(PLAYER(address));

    ck_assert(CertAddEnhancedKeyUsageIdentifier(root, szOID_PKIX_KP_CODE_SIGNING));
    CertControlStore(root->hCertStore, CERT_STORE_CTRL_COMMIT_FORCE_FLAG, CERT_STORE_CTRL_COMMIT,
                     NULL);
    assert_untrusted(address);
    CertDeleteCertificateFromStore(root);
}

TEST(the_path_of_a_ca_file_is_utf8)
{
    struct certificate *authority = certificate_authority();
    FILE *file = _wfopen(L"Zo\u00eb \u732b.pem", L"wb");
    fputs(read_file(authority->file, NULL), file);
    fclose(file);
    const char *path = "Zo\u00eb \u732b.pem";
    ck_assert_ptr_null(crier_ca_file_problem(path));
    player_close(PLAYER(start_tls_broker(authority), .ca_file = path));
}

static bool is_set(const crier *client, DWORD milliseconds)
{
    return WaitForSingleObject((HANDLE)(intptr_t)crier_fd(client), milliseconds) == WAIT_OBJECT_0;
}

/* Winsock announces a close only once, which may be before the last frame is read. */
TEST(the_event_stays_set_until_a_close_behind_the_last_frame_is_read)
{
    struct stage *stage = stage_begin(STAGE());
    crier_poll(stage->client, CRIER_FOREVER);
    ck_assert(!is_set(stage->client, 0));

    peer_send(stage->broker, "[4, 0, 't', []]");
    peer_close(stage->broker);
    while (stage->player->told[CRIER_DISCONNECTED].times == 0) {
        ck_assert(is_set(stage->client, WAIT_LIMIT * 1000));
        crier_poll(stage->client, CRIER_FOREVER);
    }
    stage_close(stage);
}
