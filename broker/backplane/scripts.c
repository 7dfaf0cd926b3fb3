/*
 * scripts.c - the Lua that Redis runs. No script does more than a bounded amount of work.
 */
#include "broker/backplane/scripts.h"

const char *const key_names[KEY_COUNT] = {"shapes", "values", "topics", "expiries"};

/* clang-format off */

/*
 * A broker that gives up on Redis closes its feed and takes a new inbox. What it had sent may
 * still be in a socket, and must not overtake what it sends once it is back.
 */
#define PRELUDE                                                                              \
    "local call, root, inbox = redis.call, ARGV[1], ARGV[2]\n"                               \
    "local shapes, values, topics, expiries = unpack(KEYS)\n"                                \
    "if call('PUBSUB', 'NUMSUB', inbox)[2] == 0 then\n"                                      \
    "  return redis.error_reply('DROPPED this broker is no longer subscribed')\n"            \
    "end\n"

/* A shape is the replacement of a gsub(), whose pattern captures as many levels as it has. */
#define PUBLISHING                                                                           \
    "local routes\n"                                                                         \
    "local function route(shape)\n"                                                          \
    "  local _, slashes = shape:gsub('/', '')\n"                                             \
    "  local last = shape:sub(-1) == '#' and '.*' or '([^/]*)/$'\n"                          \
    "  local levels = '^' .. ('([^/]*)/'):rep(slashes) .. last\n"  \
    "  return {shape ~= '=' and levels, root .. '" CHANNEL_OF_PATTERN "' .. shape}\n"        \
    "end\n"                                                                                  \
    "local function publish(topic, envelope)\n"                                              \
    "  if not routes then\n"                                                                 \
    "    routes = call('ZRANGEBYSCORE', shapes, '0', '+inf')\n"                              \
    "    for i = 1, #routes do routes[i] = route(routes[i]) end\n"                           \
    "  end\n"                                                                                \
    "  for i = 1, #routes do\n"                                                              \
    "    local levels, template = routes[i][1], routes[i][2]\n"                              \
    "    if levels then\n"                                                                   \
    "      local channel, fits = (topic .. '/'):gsub(levels, template)\n"                    \
    "      if fits > 0 then call('PUBLISH', channel, envelope) end\n"                        \
    "    else\n"                                                                             \
    "      call('PUBLISH', root .. '" CHANNEL_OF_PATTERN "' .. topic, envelope)\n"           \
    "    end\n"                                                                              \
    "  end\n"                                                                                \
    "end\n"

/*
 * Redis's own expiry would leave the order and the size behind, so entries are swept here, a few
 * at a time, and every read checks the time for itself. An entry counts for 128 bytes beside its
 * topic and args, about what Redis spends on it.
 */
#define CACHING                                                                              \
    "local time = call('TIME')\n"                                                            \
    "local now = time[1] * 1000 + math.floor(time[2] / 1000)\n"                              \
    "local function used() return tonumber(call('HGET', values, '')) or 0 end\n"             \
    "local function cost(topic, size) return size > 0 and 128 + #topic + size or 0 end\n"    \
    "local function present_cost(topic)\n"                                                   \
    "  return cost(topic, call('HSTRLEN', values, topic))\n"                                 \
    "end\n"                                                                                  \
    "local function count(bytes)\n"                                                          \
    "  if bytes ~= 0 and call('HINCRBY', values, '', bytes) <= 0 then\n"                     \
    "    call('HDEL', values, '')\n"                                                         \
    "  end\n"                                                                                \
    "end\n"                                                                                  \
    "local function remove(topic)\n"                                                         \
    "  local freed = present_cost(topic)\n"                                                  \
    "  call('HDEL', values, topic)\n"                                                        \
    "  call('ZREM', topics, topic)\n"                                                        \
    "  call('ZREM', expiries, topic)\n"                                                      \
    "  count(-freed)\n"                                                                      \
    "end\n"                                                                                  \
    "local function sweep()\n"                                                               \
    "  local due = call('ZRANGEBYSCORE', expiries, '-inf', now, 'LIMIT', '0', '200')\n"      \
    "  for _, topic in ipairs(due) do remove(topic) end\n"                                   \
    "  return #due == 200\n"                                                                 \
    "end\n"                                                                                  \
    "local function time_left(topic)\n"                                                      \
    "  local expiry = tonumber(call('ZSCORE', expiries, topic))\n"                           \
    "  if not expiry then return 0 end\n"                                                    \
    "  return expiry > now and expiry - now\n"                                               \
    "end\n"                                                                                  \
    "local function answer(result)\n"                                                        \
    "  call('PUBLISH', inbox, '')\n"                                                         \
    "  return {call('ZCARD', topics), used(), result}\n"                                     \
    "end\n"

static const char forward[] = PRELUDE PUBLISHING
    "for i = 4, #ARGV, 2 do publish(ARGV[i], ARGV[i + 1]) end\n"
    "if ARGV[3] == '' then return 0 end\n"
    "call('PUBLISH', inbox, '')\n"
    "return {}\n";

static const char broadcast[] = PRELUDE
    "return call('PUBLISH', root .. '" CHANNEL_OF_ALL "', ARGV[3])\n";

/* It removes first: at its maxmemory, Redis lets a script write on once it has written. */
static const char renew[] = PRELUDE CACHING
    "local oldest = now - ARGV[3] * 1000\n"
    "call('ZREMRANGEBYSCORE', shapes, -oldest, oldest)\n"
    "local held = 1 - call('ZADD', shapes, -now, ARGV[4])\n"
    "for i = 5, #ARGV do call('ZADD', shapes, now, ARGV[i]) end\n"
    "return answer({held, sweep() and 1 or 0})\n";

static const char store[] = PRELUDE PUBLISHING CACHING
    "local topic, args, ttl, limit, head = unpack(ARGV, 3)\n"
    "ttl, limit = tonumber(ttl), tonumber(limit)\n"
    "local growth = cost(topic, #args) - present_cost(topic)\n"
    "if used() + growth > limit then\n"
    "  sweep()\n"
    "  growth = cost(topic, #args) - present_cost(topic)\n"
    "  if used() + growth > limit then return answer(2) end\n"
    "end\n"
    "local outcome = redis.pcall('HSET', values, topic, args)\n"
    "if type(outcome) == 'table' then\n"
    "  return outcome.err:find('OOM') and answer(3) or outcome\n"
    "end\n"
    "count(growth)\n"
    "call('ZADD', topics, '0', topic)\n"
    "if ttl > 0 then\n"
    "  call('ZADD', expiries, now + ttl, topic)\n"
    "else\n"
    "  call('ZREM', expiries, topic)\n"
    "end\n"
    "if head ~= '' then publish(topic, head .. cmsgpack.pack(ttl) .. args) end\n"
    "return answer(1)\n";

static const char pull[] = PRELUDE PUBLISHING CACHING
    "local topic, keep, head = unpack(ARGV, 3)\n"
    "local ttl = time_left(topic)\n"
    "local args = ttl and call('HGET', values, topic)\n"
    "if not args then return answer({}) end\n"
    "if keep == '' then remove(topic) end\n"
    "if head ~= '' then publish(topic, head .. cmsgpack.pack(ttl) .. args) end\n"
    "return answer({args, ttl})\n";

/* With a slash after each level of both, "#" matches the parent too. */
static const char slice[] = PRELUDE CACHING
    "local pattern, from, to, most, with_args = unpack(ARGV, 3)\n"
    "local wanted = '^' .. (pattern .. '/'):gsub('[%^%$%(%)%%%.%[%]%*%-%?]', '%%%0')\n"
    "  :gsub('%+', '[^/]*'):gsub('#/', '.*') .. '$'\n"
    "local names = call('ZRANGEBYLEX', topics, from, to, 'LIMIT', '0', most)\n"
    "local rows, size = {#names == tonumber(most) and names[#names] or ''}, 0\n"
    "for _, topic in ipairs(names) do\n"
    "  local ttl = (topic .. '/'):find(wanted) and time_left(topic)\n"
    "  local args = ttl and (with_args == '' and '' or call('HGET', values, topic))\n"
    "  if args then\n"
    "    local n = #rows\n"
    "    rows[n + 1], rows[n + 2], rows[n + 3] = topic, args, ttl\n"
    "    size = size + #args\n"
    "    if size > 262144 then rows[1] = topic break end\n"
    "  end\n"
    "end\n"
    "return answer(rows)\n";

/* clang-format on */

const struct script scripts[SCRIPT_COUNT] = {
    [SCRIPT_FORWARD] = {forward},
    [SCRIPT_BROADCAST] = {broadcast},
    [SCRIPT_RENEW] = {renew, .uses_cache = true},
    [SCRIPT_STORE] = {store, .uses_cache = true},
    [SCRIPT_PULL] = {pull, .uses_cache = true},
    [SCRIPT_SLICE] = {slice, .uses_cache = true},
};
