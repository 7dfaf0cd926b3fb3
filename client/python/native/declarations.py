"""Tells cffi which parts of libcrier the package uses. The compiler checks them against crier.h."""

import re
from pathlib import Path

from cffi import FFI

HEADER = (Path(__file__).resolve().parents[2] / "lib/crier/crier.h").read_text()


def declare_constants() -> str:
    """Declare every enumerator of crier.h. The compiler supplies the values."""
    names = re.findall(r"^    (CRIER_\w+)\b", HEADER, re.MULTILINE)
    return "".join(f"static const int {name};\n" for name in names)


ffi = FFI()
ffi.set_source(
    "crier._native", '#include "batch.h"', sources=["native/batch.c"], include_dirs=["native"]
)
ffi.cdef(declare_constants())
ffi.cdef("""
typedef struct crier crier;
typedef struct crier_draft crier_draft;
typedef struct { ...; } crier_value;
typedef int... crier_echo;
typedef struct {
    size_t size;
    const char *name, *key, *token, *ca_file;
    crier_echo echo;
    int observer, events, no_pacing;
    double linger, timeout;
    size_t max_queue;
    ...;
} crier_options;
static const uint64_t CRIER_ANY_VERSION;

const char *crier_version(void);
const char *crier_strerror(int result);
const char *crier_servers_problem(const char *servers);
const char *crier_ca_file_problem(const char *path);
const char *crier_topic_problem(const char *topic);
const char *crier_pattern_problem(const char *pattern);
const char *crier_level_problem(const char *level);
crier_value crier_packed_args(const void *data, size_t size);

int crier_open(crier **out, const char *servers, const crier_options *options);
int crier_close(crier *, double timeout);
int crier_poll(crier *, double budget);
int crier_wait(crier *, double timeout);
int crier_flush(crier *);
int crier_fd(const crier *);
double crier_timeout(const crier *);
bool crier_is_connected(const crier *);
int crier_set_token(crier *, const char *token);
int crier_set_will(crier *, const char *, const crier_value *, size_t, double ttl, unsigned);
int crier_change_will(crier *, const char *, const crier_value *, size_t, double ttl, unsigned);
int crier_remove_will(crier *);
int crier_cache(crier *, const char *, const crier_value *, size_t, double ttl, unsigned);
int crier_append(crier *, const char *, const crier_value *, size_t, unsigned, double, unsigned);
int crier_answer(crier *, int64_t call, const crier_value *, size_t);
int crier_fail(crier *, int64_t call, const char *text);
int crier_draft_set(crier_draft *, const crier_value *, size_t);
int crier_unsubscribe_owner(crier *, const void *owner);

/* The callbacks of these are always NULL here, so they are declared as void *. */
int64_t crier_subscribe(crier *, const char *, void *, void *owner, unsigned flags);
int64_t crier_subscribe_history(crier *, const char *, void *, void *owner, unsigned, unsigned);
int64_t crier_serve(crier *, const char *, void *, void *owner, unsigned concurrency);
int64_t crier_watch(crier *, const char *, void *, void *owner);
int crier_ping(crier *, void *, void *owner);
int crier_pull_if(crier *, const char *, uint64_t version, unsigned, void *, void *owner);
int crier_pull(crier *, const char *, unsigned, void *, void *owner);
int crier_cache_if(crier *, const char *, uint64_t version, const crier_value *, size_t,
                   double ttl, unsigned, void *, void *owner);
int crier_update(crier *, const char *, void *, double ttl, unsigned, void *, void *owner);
int crier_call(crier *, const char *, const crier_value *, size_t, double timeout, unsigned,
               void *, void *owner);
int crier_inspect(crier *, const char *what, const char *match, void *, void *owner);
int crier_kick(crier *, const char *user, double ban, void *, void *owner);

struct batch { const char *data; size_t size; crier_draft *draft; ...; };
int batch_take(struct batch *, crier *);
void batch_free(struct batch *);
int dispatch_packed(crier *, const char *topic, const char *args, size_t size);
""")
