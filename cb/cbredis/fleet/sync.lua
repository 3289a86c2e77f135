-- Adds one instance's reports to the pools, judges them, and tells the instance
-- what has tripped. The work does not depend on how many instances there are.
--
-- KEYS: overrides, trips, since; then each breaker's current and next pool.
-- ARGV: instance, life in ms, the time of its last sync; then each breaker's
--       name, MinCalls and report.
-- Returns the time, the overrides' revision, and the breakers that have tripped.
--
-- A report is "calls failed slow": the calls in the instance's window, and by how
-- much its failures and its slow calls exceed their share of those. A pool is a
-- hash of each instance's latest report, with their sum and a bound on the
-- greatest. Reports go to two pools. The current one is judged, and when it
-- expires the next takes its place, without the instances that have gone.

local overrides, trips, since = KEYS[1], KEYS[2], KEYS[3]
local instance, life, last = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local time = redis.call('TIME')
local now = time[1] * 1e6 + time[2]
local horizon = now - life * 1000

local function whole(n) return string.format('%.0f', n) end

-- Returns what use returns. Keys that it cannot make sense of start afresh.
local function mending(keys, use)
  local ok, result = pcall(use)
  if ok then return result end
  redis.call('UNLINK', unpack(keys))
  return use()
end

local function read(text)
  if not text then return {0, 0, 0} end
  local calls, failed, slow = string.match(text, '^(%d+) (%-?%d+) (%-?%d+)$')
  assert(calls, 'not a report')
  return {tonumber(calls), tonumber(failed), tonumber(slow)}
end

local function write(v) return string.format('%.0f %.0f %.0f', v[1], v[2], v[3]) end

-- Replaces the instance's report in a pool, and returns the sum and the bound.
local function add(pool, ttl, report)
  local held = redis.call('HMGET', pool, 'sum', 'most', instance)
  local sum, most = read(held[1]), read(held[2])
  if held[3] ~= report or not held[1] then
    local old, new = read(held[3]), read(report)
    for i = 1, 3 do
      sum[i] = sum[i] - old[i] + new[i]
      most[i] = math.max(most[i], new[i])
    end
    redis.call('HSET', pool, 'sum', write(sum), 'most', write(most), instance, report)
    if not held[1] then redis.call('PEXPIRE', pool, ttl) end
  end
  return sum, most
end

-- Reports whether the rule holds for the fleet, and without any one instance.
local function pool(current, following, minCalls, report)
  if redis.call('EXISTS', current) == 0 and redis.call('EXISTS', following) == 1 then
    redis.call('RENAME', following, current)
    redis.call('PEXPIRE', current, life)
  end
  add(following, 2 * life, report)
  local sum, most = add(current, life, report)
  return sum[1] >= minCalls and 2 * (sum[1] - most[1]) >= minCalls
    and (sum[2] >= most[2] or sum[3] >= most[3])
end

-- The first few to report are no fair sample, so there is no verdict for one life
-- after Redis has lost its data, nor after a trip has emptied a pool.
local started = mending({since}, function()
  local text = redis.call('GET', since) or whole(now)
  assert(string.match(text, '^%d+$') and tonumber(text) <= now, 'not a time')
  redis.call('SET', since, text, 'PX', life)
  return tonumber(text)
end)

local function mayTrip(name)
  local at = tonumber(redis.call('ZSCORE', trips, name))
  return started <= horizon and not (at and at > horizon and at <= now)
end

local revision = redis.pcall('HGET', overrides, '')
local reply = {whole(now), type(revision) == 'string' and revision or ''}
local tripped = {}
for _, name in ipairs(mending({trips}, function()
  return redis.call('ZRANGEBYSCORE', trips, '(' .. whole(math.max(last, horizon)), whole(now))
end)) do
  tripped[name] = true
  reply[#reply + 1] = name
end

for i = 1, (#KEYS - 3) / 2 do
  local pools = {KEYS[2 * i + 2], KEYS[2 * i + 3]}
  local name, minCalls, report = ARGV[3 * i + 1], tonumber(ARGV[3 * i + 2]), ARGV[3 * i + 3]
  -- A report made before the instance knew of a trip is evidence already used.
  if not tripped[name]
    and mending(pools, function() return pool(pools[1], pools[2], minCalls, report) end)
    and mayTrip(name)
  then
    redis.call('UNLINK', unpack(pools))
    redis.call('ZREMRANGEBYSCORE', trips, '-inf', whole(horizon))
    redis.call('ZADD', trips, whole(now), name)
    redis.call('PEXPIRE', trips, life)
    reply[#reply + 1] = name
  end
end
return reply
