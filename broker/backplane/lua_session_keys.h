/*
 * lua_session_keys.h - the Lua functions for the record of who holds a session's key.
 *
 * A record is a sequence of MessagePack values:
 *
 *     since          when the holder's session began, in microseconds on Redis's clock
 *     floor          the will of a session that began before this is not sent
 *     origin         the holder's broker, as text
 *     number         the holder's session on that broker
 *     inbox          that broker's channel, or "" once the session has ended
 *     is_contested   an older session may still exist, so the record is to outlive its holder
 *
 * The floor is below `since` only while the holder waits for the session that it replaced.
 */
#ifndef CRIER_BACKPLANE_LUA_SESSION_KEYS_H
#define CRIER_BACKPLANE_LUA_SESSION_KEYS_H

#include "broker/backplane/script_constants.h"

/* clang-format off */

/* A session that has not been told its `since` gives its age in ms instead. */
#define SESSION_KEYS                                                                               \
    "local record_key = KEYS[#KEYS]\n"                                                             \
    "local function read_record()\n"                                                               \
    "  local packed, r = call('GET', record_key), {}\n"                                            \
    "  if not packed then return nil end\n"                                                        \
    "  r.since, r.floor, r.origin, r.number, r.inbox, r.is_contested = cmsgpack.unpack(packed)\n"  \
    "  return r\n"                                                                                 \
    "end\n"                                                                                        \
    "local function write_record(r)\n"                                                             \
    "  local packed = cmsgpack.pack(r.since, r.floor, r.origin, r.number, r.inbox,\n"              \
    "    r.is_contested)\n"                                                                        \
    "  return not redis.pcall('SET', record_key, packed, 'EX', " TEXT_OF(KEY_RECORD_S) ").err\n"   \
    "end\n"                                                                                        \
    "local function start_of(since, age)\n"                                                        \
    "  if since ~= '0' then return tonumber(since) end\n"                                          \
    "  local time = call('TIME')\n"                                                                \
    "  return time[1] * 1000000 + time[2] - age * 1000\n"                                          \
    "end\n"                                                                                        \
    "local function allows_will(since, age)\n"                                                     \
    "  local r = read_record()\n"                                                                  \
    "  return not r or start_of(since, age) >= r.floor\n"                                          \
    "end\n"

/* clang-format on */

#endif
