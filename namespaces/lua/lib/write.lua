-- What every caller's write goes through: idempotency keys, fencing by the task's lease, and the
-- causal chain. The write header is { source, max_bytes, key?, body?, task?, lease? }; see
-- stores/writes.py.
-- keys: replies old_replies writers
-- include: log lease size

-- Replies are kept in two generations, so an idempotency key lasts between one period and two.
local REPLY_PERIOD = 600 * 1000000
-- By key: what this script has read or stored, or false for none.
local known_replies = {}
local put_reply

local function rotate_replies()
  local started = tonumber(redis.call('HGET', K.replies, ''))
  if started and now() - started < REPLY_PERIOD then return end
  if started then
    redis.call('UNLINK', K.old_replies)
    redis.call('RENAME', K.replies, K.old_replies)
  end
  redis.call('HSET', K.replies, '', int(now()))
  redis.call('PEXPIRE', K.replies, 2 * REPLY_PERIOD / 1000)
end

-- Reads the replies of many keys at once, for `stored_reply`.
local function load_replies(keys)
  local old = call_chunked('HMGET', K.old_replies, keys)
  for at, stored in ipairs(call_chunked('HMGET', K.replies, keys)) do
    known_replies[keys[at]] = stored or old[at]
  end
end

-- The reply stored under this idempotency key, or nil.
local function stored_reply(key, body)
  if not key then return nil end
  local stored = known_replies[key]
  if stored == nil then
    stored = redis.call('HGET', K.replies, key) or redis.call('HGET', K.old_replies, key)
  end
  if not stored then return nil end
  if string.sub(stored, 1, #body) ~= body then
    raise('key_reused', 'This idempotency key was used in the last 10 minutes for a different '
      .. 'request. Use a new key for each new write.')
  end
  return string.sub(stored, #body + 1)
end

local function store_reply(key, body, reply)
  if not key then return end
  if not put_reply then
    rotate_replies()
    put_reply = batched('HSET', K.replies)
  end
  known_replies[key] = body .. reply
  put_reply(key, known_replies[key])
end

-- Checks that the write is allowed, and gives the events that it appends its task's chain. Returns
-- the promotions that woke the task, which follow the chain in the payload of the task's lease.
local function begin_write(header)
  cause.chain, cause.task = 0, 0
  if not header.task then
    if board().created == 0 then raise('no_board', 'The board does not exist.') end
    return ''
  end
  local lease = held_lease('task', header.task, header.lease)
  if not lease then
    raise('lease_lost', 'Task task-' .. header.task .. ' is no longer yours: it has ended, or its '
      .. 'lease ran out and it was handed on. Stop working on it.')
  end
  local chain, rest = string.match(lease.payload, '^(%d+) ?(.*)$')
  cause.chain, cause.task = tonumber(chain), tonumber(header.task)
  return rest
end

-- Records the last seq that `source` wrote, so that its reads wait for the controller to reach it.
local function record_writer(source)
  redis.call('HSET', K.writers, source, int(board().seq))
end

-- Calls `write(...)` for one request of a batch, so that `raise` ends only that request. Returns its
-- error as JSON, or ''. Any other error ends the script.
local function refusal_of(write, ...)
  local ok, failure = pcall(write, ...)
  if ok then return '' end
  if type(failure) == 'table' and failure.api_error then return cjson.encode(failure.api_error) end
  error(failure, 0)
end

-- Calls `change(header)` once for each idempotency key, and returns its reply: a short string of
-- ids. The write header is ARGV[1], unless one is given.
local function write_once(change, header)
  header = header or cjson.decode(ARGV[1])
  local reply = stored_reply(header.key, header.body)
  if reply then return reply end
  begin_write(header)
  local before = board().seq
  reply = change(header) or ''
  store_reply(header.key, header.body, reply)
  if board().seq > before then record_writer(header.source) end
  return reply
end
