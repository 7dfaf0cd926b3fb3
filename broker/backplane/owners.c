/*
 * owners.c - removing the entries of sessions that have ended, or whose rights have shrunk.
 */
#include "broker/backplane/owners.h"

#include "broker/backplane/state.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    MAX_RELEASES_PENDING = 16, /* After an outage, clients' requests queue behind only this many. */
    SUCCESSOR_GRACE_MS = 3000,
};

struct owner {
    struct index_node by_serial, by_number;
    uint64_t serial, number;
    STAILQ_ENTRY(owner) in_ended;
    instant kept_until;          /* Unless this is 0, its entries are not removed before then. */
    struct reply_handle delayed; /* This session, if any, ends once the script has finished. */
    struct index topics;         /* The session has owned these, and may own them still. */
    size_t topic_count;          /* This is below MAX_RELEASED. */
    bool has_more;               /* It has also owned topics that are not among those. */
    bool is_live;      /* The core still knows the session, so the owner is in the index. */
    bool is_releasing; /* A script that removes its entries is under way. */
    bool has_failed;   /* The last such script failed. */
    bool is_released;  /* Redis has removed all of its entries. */
    bool owes_gap;     /* Its session goes on, and must learn when its entries have been removed. */
    char name[2 * NUMBER_TEXT_SIZE + 2];
};

struct owned_topic {
    struct index_node by_text;
    uint8_t text[];
};

static struct owner *find_owner(const struct backplane *backplane, struct reply_handle handle)
{
    uint64_t number = broker_session_number(handle);
    struct index_node *node = index_find(&backplane->owners.live, SPAN_OF_OBJECT(&number));
    return CONTAINER_OR_NULL(node, struct owner, by_number);
}

static void note_topic(struct backplane *backplane, struct owner *owner, struct span text)
{
    if (index_find(&owner->topics, text) != NULL)
        return;
    bool has_space = owner->topic_count + 1 < MAX_RELEASED &&
                     backplane->allocated_bytes < backplane->limits->max_memory / 8;
    struct owned_topic *topic =
        has_space ? backplane_allocate(backplane, sizeof(*topic) + text.size) : NULL;
    if (topic == NULL) {
        owner->has_more = true;
        return;
    }
    index_add(&owner->topics, &topic->by_text, span_copy(topic->text, text));
    owner->topic_count++;
}

/* Returns NULL if memory is short. */
static struct owner *new_owner(struct backplane *backplane, uint64_t serial)
{
    struct owner *owner = backplane_allocate(backplane, sizeof(*owner));
    if (owner == NULL)
        return NULL;
    owner->serial = serial;
    snprintf(owner->name, sizeof(owner->name), "%" PRIu64 ":%" PRIu64 ":",
             backplane->pipeline.last_sent.origin, serial);
    index_add(&backplane->owners.all, &owner->by_serial, SPAN_OF_OBJECT(&owner->serial));
    return owner;
}

bool owners_note_entry(struct span *name, struct backplane *backplane, struct reply_handle handle,
                       struct span topic)
{
    struct owner *owner = find_owner(backplane, handle);
    if (owner == NULL) {
        owner = new_owner(backplane, ++backplane->owners.last_serial);
        if (owner == NULL)
            return false;
        owner->number = broker_session_number(handle);
        owner->is_live = true;
        index_add(&backplane->owners.live, &owner->by_number, SPAN_OF_OBJECT(&owner->number));
    }
    note_topic(backplane, owner, topic);
    *name = span_of(owner->name);
    return true;
}

static void free_owner(struct backplane *backplane, struct owner *owner)
{
    struct index_node *node;
    while ((node = index_remove_first(&owner->topics)) != NULL)
        backplane_deallocate(backplane, CONTAINER_OF(node, struct owned_topic, by_text),
                             sizeof(struct owned_topic) + node->name.size);
    index_remove(&backplane->owners.all, &owner->by_serial);
    backplane_deallocate(backplane, owner, sizeof(*owner));
}

/* An owner that the core has let go of is freed, or waits for its next script. */
static void queue_or_free(struct backplane *backplane, struct owner *owner)
{
    if (owner->is_live || owner->is_releasing)
        return;
    if (owner->is_released)
        free_owner(backplane, owner);
    else if (owner->kept_until > broker_clock(backplane->broker))
        STAILQ_INSERT_TAIL(&backplane->owners.kept, owner, in_ended);
    else
        STAILQ_INSERT_TAIL(&backplane->owners.ended, owner, in_ended);
}

static void on_released(struct backplane *backplane, void *context, const redisReply *result)
{
    struct owner *owner = context;
    backplane->owners.releases_pending--;
    owner->is_releasing = false;
    owner->has_failed = pipeline_failed(result);
    owner->is_released = !owner->has_failed && redis_number(redis_element(result, 0)) == 0;
    if (owner->is_released && owner->owes_gap)
        report_gap(backplane);
    if (owner->delayed.session != NULL)
        broker_resume_ending(owner->delayed);
    owner->delayed.session = NULL;
    queue_or_free(backplane, owner);
}

static void release_entries(struct backplane *backplane, struct owner *owner)
{
    struct span name = span_of(owner->name);
    owner->is_releasing =
        pipeline_run_script(&backplane->pipeline, SCRIPT_RELEASE, &name, 1, on_released, owner);
    owner->has_failed = !owner->is_releasing;
    backplane->owners.releases_pending += owner->is_releasing;
}

static void let_go(struct backplane *backplane, struct owner *owner)
{
    index_remove(&backplane->owners.live, &owner->by_number);
    owner->is_live = false;
    queue_or_free(backplane, owner);
}

/* ---- A review removes the entries that a live session may no longer own. ---- */

/* A session whose entries cannot be reviewed loses them all, and caches them again after a GAP. */
static void give_up_review(struct backplane *backplane, struct owner *owner)
{
    owner->owes_gap = backplane->is_up; /* An outage ends with a GAP of its own. */
    let_go(backplane, owner);
}

static command_done on_reviewed;

/* The words are the owner, the topic after which to list, and the topics to remove. */
static void run_review(struct backplane *backplane, struct owner *owner, struct reply_handle handle,
                       const struct span *words, size_t count)
{
    if (backplane->is_up && pipeline_run_script(&backplane->pipeline, SCRIPT_REVIEW, words, count,
                                                on_reviewed, handle.session)) {
        broker_keep_handle(handle);
        broker_pause_session(handle);
    } else {
        give_up_review(backplane, owner);
    }
}

static void begin_review(struct backplane *backplane, struct owner *owner,
                         struct reply_handle handle)
{
    struct span words[2 + MAX_RELEASED] = {span_of(owner->name), span_of("")};
    size_t count = 2;
    for (struct index_node *node = index_first(&owner->topics); node; node = index_next(node)) {
        if (!broker_may_own(handle, node->name))
            words[count++] = node->name;
    }
    if (count > 2 || owner->has_more)
        run_review(backplane, owner, handle, words, count);
}

static void continue_review(struct backplane *backplane, struct owner *owner,
                            struct reply_handle handle, const redisReply *topics)
{
    struct span words[2 + MAX_RELEASED] = {span_of(owner->name)};
    size_t count = 2, listed = 0;
    for (; listed < MAX_RELEASED && redis_element(topics, listed) != NULL; listed++) {
        words[1] = redis_text(redis_element(topics, listed));
        if (crier_topic_check(words[1]) != NULL || !broker_may_own(handle, words[1]))
            words[count++] = words[1];
    }
    if (count > 2 || listed == MAX_RELEASED)
        run_review(backplane, owner, handle, words, count);
}

static void on_reviewed(struct backplane *backplane, void *session, const redisReply *topics)
{
    struct reply_handle handle = {session, 0};
    struct owner *owner = broker_describe_session(backplane->broker, handle).has_ended
                              ? NULL
                              : find_owner(backplane, handle);
    if (owner != NULL && pipeline_failed(topics))
        give_up_review(backplane, owner);
    else if (owner != NULL)
        continue_review(backplane, owner, handle, topics);
    broker_release_handle(handle);
}

/* ---- The end of a session ---- */

/*
 * Scripts run in order, so if one is enough, a will that is cached may be queued behind it at once.
 * Otherwise the core waits while the scripts run one by one, with other requests between them.
 */
bool owners_remove_entries(struct backend *backend, struct reply_handle handle)
{
    struct backplane *backplane = backplane_of(backend);
    struct owner *owner = find_owner(backplane, handle);
    if (owner == NULL)
        return true;
    struct session_facts session = broker_describe_session(backplane->broker, handle);
    if (!session.has_ended) {
        begin_review(backplane, owner, handle);
        return true;
    }
    if (backplane->is_up && owner->kept_until == 0 && !owner->is_released && !owner->has_failed)
        release_entries(backplane, owner);
    if (owner->is_releasing && (owner->has_more || session.has_live_will)) {
        owner->delayed = handle;
        broker_delay_ending(handle);
        return false;
    }
    let_go(backplane, owner);
    return true;
}

void owners_keep_for_successor(struct backplane *backplane, struct reply_handle handle)
{
    struct owner *owner = find_owner(backplane, handle);
    if (owner != NULL)
        owner->kept_until = after_ms(broker_clock(backplane->broker), SUCCESSOR_GRACE_MS);
}

bool owners_release_one(struct backplane *backplane)
{
    struct owners *owners = &backplane->owners;
    struct owner *owner = STAILQ_FIRST(&owners->kept);
    if (owner != NULL && owner->kept_until <= broker_clock(backplane->broker)) {
        STAILQ_REMOVE_HEAD(&owners->kept, in_ended);
        STAILQ_INSERT_TAIL(&owners->ended, owner, in_ended);
        return true;
    }
    owner = STAILQ_FIRST(&owners->ended);
    if (owner == NULL || !backplane->is_up || backplane->lease.writes_refused ||
        owners->releases_pending >= MAX_RELEASES_PENDING)
        return false;
    release_entries(backplane, owner);
    if (owner->is_releasing)
        STAILQ_REMOVE_HEAD(&owners->ended, in_ended);
    return owner->is_releasing;
}

/* ---- Orphans are entries whose removal Redis has confirmed, and then lost. ---- */

static command_done on_owners_listed;

/* After a failure, the next connection begins the search again. */
static void list_owners(struct backplane *backplane, struct span after)
{
    char origin[NUMBER_TEXT_SIZE];
    struct span words[] = {format_number(origin, backplane->pipeline.last_sent.origin), after};
    if (!pipeline_run_script(&backplane->pipeline, SCRIPT_LIST_OWNERS, words, 2, on_owners_listed,
                             NULL))
        uplink_fail(&backplane->uplink, "out of memory");
}

static void on_owners_listed(struct backplane *backplane, void *context, const redisReply *serials)
{
    (void)context;
    uint64_t serial = 0;
    for (size_t i = 0; redis_element(serials, i) != NULL; i++) {
        serial = redis_number(redis_element(serials, i));
        if (index_find(&backplane->owners.all, SPAN_OF_OBJECT(&serial)) != NULL)
            continue;
        struct owner *owner = new_owner(backplane, serial);
        if (owner != NULL)
            queue_or_free(backplane, owner);
        else
            uplink_fail(&backplane->uplink, "out of memory");
    }
    char after[NUMBER_TEXT_SIZE];
    if (serial > 0)
        list_owners(backplane, format_number(after, serial));
}

void owners_find_orphans(struct backplane *backplane)
{
    if (backplane->owners.last_serial > 0)
        list_owners(backplane, span_of(""));
}

void owners_free(struct backplane *backplane)
{
    struct index_node *node;
    while ((node = index_first(&backplane->owners.all)) != NULL)
        free_owner(backplane, CONTAINER_OF(node, struct owner, by_serial));
}
