/*
 * scripts.c - the Lua that Redis runs. No script does more than a bounded amount of work.
 */
#include "broker/backplane/scripts.h"

#include "broker/backplane/lua_cache.h"
#include "broker/backplane/lua_session_keys.h"

const char *const key_names[KEY_COUNT] = {"1:shapes",  "1:values",  "1:topics", "1:expiries",
                                          "2:records", "2:history", "2:owned",  "2:retired"};

/* clang-format off */

static const char forward[] = PRELUDE PUBLISHING
    "for i = 4, #ARGV, 2 do publish_message(ARGV[i], ARGV[i + 1]) end\n"
    "if ARGV[3] == '' then return 0 end\n"
    "call('PUBLISH', inbox, '')\n"
    "return {}\n";

static const char send[] = PRELUDE
    "return call('PUBLISH', ARGV[3], ARGV[4])\n";

static const char probe[] = PRELUDE
    "local count = #ARGV > 2 and call('PUBLISH', ARGV[3], ARGV[4]) or 0\n"
    "call('PUBLISH', inbox, '')\n"
    "return {count}\n";

static const char eviction_policy[] =
    "local info = redis.pcall('INFO', 'memory')\n"
    "if type(info) ~= 'string' then return false end\n"
    "return info:find('maxmemory:[1-9]') and info:match('maxmemory_policy:(%S+)') or ''\n";

/*
 * A removal comes first, so that a renewal works at Redis's maxmemory. If the shapes were lost, all
 * brokers are told before messages flow again for any of them.
 *
 * reap() visits each broker that has owned entries, and releases those of one that has not renewed.
 * audit() walks the stamps, to find the entries that were changed or removed in format 1.
 */
static const char renew[] = CACHE_FUNCTIONS
    "local lease, origin, cursor = ARGV[3] * 1000, ARGV[4], ARGV[5]\n"
    "local oldest = lease > 0 and now - lease or 0\n"
    "local held = call('ZSCORE', shapes, origin) and 1 or 0\n"
    "local function has_lapsed(broker)\n"
    "  local score = tonumber(call('ZSCORE', shapes, broker)) or 0\n"
    "  return now + score > " TEXT_OF(OWNER_LEASE_MS) "\n"
    "end\n"
    "local lapsed = has_lapsed(origin) and 1 or 0\n"
    "local function reap()\n"
    "  if call('EXISTS', owned) == 0 then return false end\n"
    "  local from = '-'\n"
    "  for _ = 1, 1000 do\n"
    "    local member = call('ZRANGEBYLEX', owned, from, '+', 'LIMIT', '0', '1')[1]\n"
    "    if not member then return false end\n"
    "    local broker = member:match('^%d+')\n"
    "    if has_lapsed(broker) then release(broker .. ':') return true end\n"
    "    from = '(' .. broker .. ';'\n"
    "  end\n"
    "end\n"
    "local function audit()\n"
    "  local page, found = call('HSCAN', records, cursor, 'MATCH', 's:*', 'COUNT', '64'), false\n"
    "  for i = 1, #page[2], 2 do\n"
    "    if work >= MAX_WORK then return true end\n"
    "    local topic = page[2][i]:sub(3)\n"
    "    if not looks_unchanged(topic, read_stamp(topic)) then\n"
    "      found = true\n"
    "      if not read_entry(topic) then remove(topic) end\n"
    "    end\n"
    "  end\n"
    "  cursor = page[1]\n"
    "  return found\n"
    "end\n"
    "local ok, more = pcall(function()\n"
    "  check_eviction()\n"
    "  local shapes_lost = call('EXISTS', shapes) == 0\n"
    "  call('ZREMRANGEBYSCORE', shapes, -oldest, oldest)\n"
    "  call('ZADD', shapes, -now, origin)\n"
    "  if shapes_lost then report_loss() end\n"
    "  for i = 6, #ARGV do call('ZADD', shapes, now, ARGV[i]) end\n"
    "  local more_are_due = sweep()\n"
    "  return (lease > 0 and reap()) or more_are_due or audit()\n"
    "end)\n"
    "if ok then return answer({held, more and 1 or 0, '', 0, lapsed, cursor}) end\n"
    "local missing = 0\n"
    "for i = 6, #ARGV do\n"
    "  if not call('ZSCORE', shapes, ARGV[i]) then missing = 1 end\n"
    "end\n"
    "return answer({held, 0, refusal(more), missing, 0, cursor})\n";

/*
 * `old` is the stamp that `new` replaces, and `kept` says whether its message becomes history. A
 * store that adds nothing passes the limits. A will that does not fit still removes the entry.
 */
static const char store[] = BEGIN_CACHE_SCRIPT SESSION_KEYS
    "if ARGV[15] and not allows_will(ARGV[15], ARGV[16]) then return {7} end\n"
    "local topic, args, sender, owner, will, id = unpack(ARGV, 3, 8)\n"
    "local ttl, if_version, length = tonumber(ARGV[9]), tonumber(ARGV[10]), tonumber(ARGV[11])\n"
    "local max_cache, max_history = tonumber(ARGV[12]), tonumber(ARGV[13])\n"
    "local quota, price = tonumber(ARGV[14]), cost(topic, #args)\n"
    "local function is_over_max_cache(growth)\n"
    "  return growth > 0 and used() + growth > max_cache\n"
    "end\n"
    "local function is_over_quota(growth)\n"
    "  return quota > 0 and growth > 0 and counter(records, 'u:' .. sender) + growth > quota\n"
    "end\n"
    "local function no_space(result)\n"
    "  if will ~= '' then remove(topic) end\n"
    "  return {result}\n"
    "end\n"
    "if is_over_max_cache(price) or is_over_quota(price) then sweep() end\n"
    "local present = (if_version or length > 1) and read_entry(topic)\n"
    "local version = present and present.version or 0\n"
    "if if_version and if_version ~= version then return {6, version} end\n"

    "local old = present or read_stamp(topic)\n"
    "local kept = length > 1 and present and present.owner == ''\n"
    "local new = {sender = sender, time = now, args = args, size = #args, owner = owner,\n"
    "  digest = redis.sha1hex(args):sub(1, 16), first = 0, last = 0, older_cost = 0}\n"
    "if kept then\n"
    "  new.first, new.last = math.max(old.first, old.last + 2 - length), old.last + 1\n"
    "  new.older_cost = old.older_cost + cost(topic, old.size)\n"
    "end\n"
    "local dropped = old and read_older(topic, old.first, (kept and new.first or old.last) - 1) or {}\n"
    "local refund = old and not kept and old.sender == sender and cost(topic, old.size) or 0\n"
    "for _, m in ipairs(dropped) do\n"
    "  if kept then new.older_cost = new.older_cost - cost(topic, m.size) end\n"
    "  if m.sender == sender then refund = refund + cost(topic, m.size) end\n"
    "end\n"
    "local growth = price - cost(topic, call('HSTRLEN', values, topic))\n"
    "if kept and price + new.older_cost > max_history then return no_space(4) end\n"
    "if is_over_quota(price - refund) then return no_space(5) end\n"
    "if is_over_max_cache(growth + new.older_cost - (old and old.older_cost or 0)) then\n"
    "  return no_space(2)\n"
    "end\n"

    "local outcome = redis.pcall('HSET', values, topic, args)\n"
    "if type(outcome) == 'table' then\n"
    "  return outcome.err:find('OOM') and no_space(3) or refusal(outcome)\n"
    "end\n"
    "add(values, '', growth)\n"
    "call('ZADD', topics, '0', topic)\n"
    "new.expiry = ttl > 0 and now + ttl or (kept or owner ~= '') and FOREVER or 0\n"
    "if new.expiry > 0 then call('ZADD', expiries, new.expiry, topic)\n"
    "else call('ZREM', expiries, topic) end\n"
    "discard(topic, dropped)\n"
    "if old then count_stamp(topic, old, -1) end\n"
    "if kept then\n"
    "  local field = old.last .. ':' .. topic\n"
    "  call('HSET', history, 'a:' .. field, old.args,\n"
    "    's:' .. field, cmsgpack.pack(old.sender, old.version, old.time, old.size))\n"
    "  add(records, 'u:' .. old.sender, cost(topic, old.size))\n"
    "end\n"
    "new.version = next_version()\n"
    "write_stamp(topic, new)\n"
    "publish_change(topic, new)\n"
    "if id ~= '' then publish_message(topic, seal(id, new, 1, topic, ttl)) end\n"
    "return {1, new.version}\n"
    END_CACHE_SCRIPT;

static const char pull[] = BEGIN_CACHE_SCRIPT
    "local topic, keep, id, if_version = ARGV[3], ARGV[4] ~= '', ARGV[5], tonumber(ARGV[6])\n"
    "local s = read_entry(topic)\n"
    "if not s then return {0} end\n"
    "if if_version and if_version ~= s.version then return {s.version} end\n"
    "if not keep then remove(topic) end\n"
    "if id ~= '' then publish_message(topic, seal(id, s, keep and 3 or 2, topic, s.ttl)) end\n"
    "return {s.version, s.time, s.sender, s.args}\n"
    END_CACHE_SCRIPT;

/* With a slash after each level of the pattern and the topic, "#" matches the parent too. */
static const char scan[] = BEGIN_CACHE_SCRIPT
    "local pattern, from, to, most, length = unpack(ARGV, 3)\n"
    "local wanted = '^' .. (pattern .. '/'):gsub('[%^%$%(%)%%%.%[%]%*%-%?]', '%%%0')\n"
    "  :gsub('%+', '[^/]*'):gsub('#/', '.*') .. '$'\n"
    "local names = call('ZRANGEBYLEX', topics, from, to, 'LIMIT', '0', most)\n"
    "local rows = {#names == tonumber(most) and names[#names] or ''}\n"
    "local function add_rows(topic, s)\n"
    "  local list = read_older(topic, math.max(s.first, s.last + 1 - length), s.last - 1)\n"
    "  for _, m in ipairs(list) do\n"
    "    m.args = call('HGET', history, 'a:' .. m.field)\n"
    "    work = work + m.size / 128\n"
    "  end\n"
    "  list[#list + 1] = s\n"
    "  for _, m in ipairs(list) do\n"
    "    rows[#rows + 1] = {m.version, m.time, m.sender, m.args, topic, s.ttl,\n"
    "      s.last - s.first + 1, s.owner ~= '' and 1 or 0}\n"
    "  end\n"
    "end\n"
    "for _, topic in ipairs(names) do\n"
    "  local matches = (topic .. '/'):find(wanted)\n"
    "  if matches and length == '0' then\n"
    "    if not is_due(expiry_of(topic)) then rows[#rows + 1] = {0, 0, '', '', topic} end\n"
    "  elseif matches then\n"
    "    local s = read_entry(topic)\n"
    "    if s then add_rows(topic, s) end\n"
    "    if work >= MAX_WORK then rows[1] = topic break end\n"
    "  end\n"
    "end\n"
    "return rows\n"
    END_CACHE_SCRIPT;

static const char release[] = BEGIN_CACHE_SCRIPT
    "return {release(ARGV[3]) and 1 or 0}\n"
    END_CACHE_SCRIPT;

static const char review[] = BEGIN_CACHE_SCRIPT
    "local owner, after = ARGV[3], ARGV[4]\n"
    "for i = 5, #ARGV do\n"
    "  if call('ZSCORE', owned, owner .. ARGV[i]) then remove_owned(ARGV[i]) end\n"
    "end\n"
    "local list = list_owned(owner, after)\n"
    "for i = 1, #list do list[i] = list[i]:sub(#owner + 1) end\n"
    "return list\n"
    END_CACHE_SCRIPT;

/* A semicolon sorts just after the colon that ends a number. */
static const char list_owners[] = BEGIN_CACHE_SCRIPT
    "local origin, last, serials = ARGV[3], ARGV[4], {}\n"
    "local to = '(' .. origin .. ';'\n"
    "for i = 1, 100 do\n"
    "  local from = '(' .. origin .. ':' .. (last ~= '' and last .. ';' or '')\n"
    "  local member = call('ZRANGEBYLEX', owned, from, to, 'LIMIT', '0', '1')[1]\n"
    "  if not member then break end\n"
    "  last = member:match('^%d+:(%d+)')\n"
    "  serials[i] = tonumber(last)\n"
    "end\n"
    "return serials\n"
    END_CACHE_SCRIPT;

/*
 * A session that is new always wins. The old holder is waited for only if its broker is listening,
 * and a second script of the same session ends that wait by raising the floor.
 */
static const char acquire_key[] = PRELUDE SESSION_KEYS
    "local origin, number, is_new = ARGV[3], tonumber(ARGV[4]), ARGV[7] == 'new'\n"
    "local since, old, waits = start_of(ARGV[5], ARGV[6]), read_record(), false\n"
    "local is_contested = ARGV[7] == 'unsure'\n"
    "call('PUBLISH', inbox, '')\n"
    "if not old then\n"
    "  is_contested = not is_new\n"
    "elseif old.origin == origin and old.number == number then\n"
    "  since, is_contested = old.since, is_contested or old.is_contested\n"
    "elseif not is_new and since <= old.since then\n"
    "  old.is_contested = is_contested or old.is_contested\n"
    "  write_record(old)\n"
    "  return {3, 0}\n"
    "else\n"
    "  since = math.max(since, old.since + 1)\n"
    "  waits = old.inbox ~= '' and old.inbox ~= inbox and\n"
    "    call('PUBLISH', old.inbox, ARGV[8] .. cmsgpack.pack(old.number)) > 0 and is_new\n"
    "  is_contested = not waits or old.is_contested\n"
    "end\n"
    "local is_stored = write_record({since = since, floor = waits and old.floor or since,\n"
    "  origin = origin, number = number, inbox = inbox, is_contested = is_contested})\n"
    "return {waits and 2 or 1, is_stored and since or 0}\n";

/* The release of a session that was replaced ends the handover. */
static const char release_key[] = PRELUDE SESSION_KEYS
    "local since, r = tonumber(ARGV[3]), read_record()\n"
    "if not r or since < r.floor or since > r.since then return 0 end\n"
    "if since == r.floor and since == r.since and not r.is_contested then\n"
    "  redis.pcall('DEL', record_key)\n"
    "else\n"
    "  if since == r.since then r.inbox = '' end\n"
    "  r.floor = r.since\n"
    "  write_record(r)\n"
    "end\n"
    "return 0\n";

static const char dispatch_will[] = PRELUDE PUBLISHING SESSION_KEYS
    "local since, age, topic, args, sender, id = unpack(ARGV, 3)\n"
    "local is_allowed = allows_will(since, age)\n"
    "if is_allowed then\n"
    "  publish_message(topic, id .. cmsgpack.pack(5, sender, 0, 0, 1, topic, 0) .. args)\n"
    "end\n"
    "call('PUBLISH', inbox, '')\n"
    "return {is_allowed and 1 or 0}\n";

/* clang-format on */

const struct script scripts[SCRIPT_COUNT] = {
    [SCRIPT_FORWARD] = {forward, .is_write = true},
    [SCRIPT_SEND] = {send, .is_write = true},
    [SCRIPT_PROBE] = {probe},
    [SCRIPT_EVICTION_POLICY] = {eviction_policy},
    [SCRIPT_RENEW] = {renew, .uses_cache = true},
    [SCRIPT_STORE] = {store, .uses_cache = true, .is_write = true},
    [SCRIPT_PULL] = {pull, .uses_cache = true, .is_write = true},
    [SCRIPT_SCAN] = {scan, .uses_cache = true},
    [SCRIPT_RELEASE] = {release, .uses_cache = true, .is_write = true},
    [SCRIPT_REVIEW] = {review, .uses_cache = true, .is_write = true},
    [SCRIPT_LIST_OWNERS] = {list_owners, .uses_cache = true},
    [SCRIPT_ACQUIRE_KEY] = {acquire_key},
    [SCRIPT_RELEASE_KEY] = {release_key},
    [SCRIPT_DISPATCH_WILL] = {dispatch_will, .is_write = true},
};
