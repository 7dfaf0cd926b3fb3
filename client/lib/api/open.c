/*
 * open.c - opening a client on the network or in memory, with the system's clock.
 */
#include "client/lib/api/client.h"
#include "client/lib/platform/system.h"
#include "client/lib/transport/memory.h"
#include "client/lib/transport/network.h"
#include "client/lib/transport/tls.h"

int crier_open(crier **out, const char *servers, const crier_options *options)
{
    crier_options complete;
    int rc = out != NULL ? crier_options_complete(&complete, options) : CRIER_EINVAL;
    if (rc < 0)
        return rc;
    struct crier_addresses addresses;
    if (crier_addresses_split(&addresses, servers != NULL ? servers : CRIER_DEFAULT_SERVER) != NULL)
        return CRIER_EADDRESS;

    struct crier_environment environment = {
        .now = crier_system_now,
        .now_coarse = crier_system_now_coarse,
        .seed = crier_system_seed(),
    };
    if (addresses.is_memory) {
        complete.gather = 0; /* Gathering saves system calls, and in memory there are none. */
        rc = crier_memory_new(&environment.transport, addresses.memory_name);
    } else {
        rc = crier_network_new(&environment.transport, &addresses, complete.ca_file);
    }
    return rc < 0 ? rc : crier_client_new(out, &addresses, &complete, &environment);
}

const char *crier_servers_problem(const char *servers)
{
    struct crier_addresses addresses;
    if (servers == NULL)
        return NULL;
    const char *problem = crier_addresses_split(&addresses, servers);
    if (problem == NULL && addresses.has_tls && !CRIER_HAS_TLS)
        return crier_strerror(CRIER_ETLS);
    if (problem == NULL && addresses.is_memory && !crier_memory_is_linked())
        return crier_strerror(CRIER_ENOTLINKED);
    return problem;
}

const char *crier_ca_file_problem(const char *path)
{
    return path != NULL ? crier_tls_check_ca_file(path) : NULL;
}

const char *crier_version(void)
{
    return PACKAGE_VERSION;
}
