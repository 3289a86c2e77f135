-- Merges records into the overrides, and returns them all.
--
-- KEYS: overrides.
-- ARGV: how long a record is kept in ms, the most records; then for each record
--       a name, a version, a duration in microseconds and a mode.
-- Returns the time, the revision, and each name and record.
--
-- A record is "version duration mode". Its version is when it was issued, and
-- the later of two wins. Version 0 issues a new one. The field with the empty
-- name holds the revision.

local key, keep, limit = KEYS[1], tonumber(ARGV[1]), tonumber(ARGV[2])
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local modes = {['auto'] = true, ['forced-open'] = true, ['disabled'] = true, ['metrics-only'] = true}

local function whole(n) return string.format('%.0f', n) end

-- Returns the version of a record that is well formed and still to be kept.
local function versionOf(record)
  local version, duration, mode = string.match(record, '^(%d+) (%d+) (%S+)$')
  if modes[mode] and tonumber(duration) <= keep * 1000 and math.abs(now - version) < keep * 1000 then
    return tonumber(version)
  end
end

local size = redis.pcall('HLEN', key)
if type(size) ~= 'number' or size > limit + 1 then redis.call('UNLINK', key) end

local records, count, revision, changed = {}, 0, '', false
local fields = redis.call('HGETALL', key)
for i = 1, #fields, 2 do
  local name, record = fields[i], fields[i + 1]
  if name == '' then
    revision = record
  elseif versionOf(record) then
    records[name], count = record, count + 1
  else
    redis.call('HDEL', key, name)
    changed = true
  end
end

for i = 3, #ARGV, 4 do
  local name, version = ARGV[i], tonumber(ARGV[i + 1])
  local held = records[name] and versionOf(records[name])
  local room = held or count < limit
  if version == 0 then
    if not room then
      return redis.error_reply('LIMIT ' .. limit .. ' names have overrides on record, which is the most allowed')
    end
    version = math.max(now, (held or 0) + 1)
  end
  local record = whole(version) .. ' ' .. ARGV[i + 2] .. ' ' .. ARGV[i + 3]
  if room and version > (held or 0) and versionOf(record) then
    redis.call('HSET', key, name, record)
    records[name], count, changed = record, held and count or count + 1, true
  end
end

if changed then
  revision = whole(now)
  redis.call('HSET', key, '', revision)
  redis.call('PEXPIRE', key, keep)
end

local reply = {whole(now), revision}
for name, record in pairs(records) do
  reply[#reply + 1] = name
  reply[#reply + 1] = record
end
return reply
