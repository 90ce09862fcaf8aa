-- What every caller's write goes through: resend keys, the task's fence, and its chain.
-- A stamp is { source, room, key?, body?, task?, lease? }; see writes.py.
-- keys: replies old_replies writers
-- include: log lease size

-- Two generations of replies take turns, so a key lasts between one period and two.
local REPLY_PERIOD = 600 * 1000000
local replies_ready = false

local function rotate_replies()
  replies_ready = true
  local started = tonumber(redis.call('HGET', K.replies, ''))
  if started and now() - started < REPLY_PERIOD then return end
  if started then
    redis.call('UNLINK', K.old_replies)
    redis.call('RENAME', K.replies, K.old_replies)
  end
  redis.call('HSET', K.replies, '', int(now()))
  redis.call('PEXPIRE', K.replies, 2 * REPLY_PERIOD / 1000)
end

-- The reply that this key was given before, or nil.
local function earlier_reply(key, body)
  local stored = key
    and (redis.call('HGET', K.replies, key) or redis.call('HGET', K.old_replies, key))
  if not stored then return nil end
  if string.sub(stored, 1, #body) ~= body then
    refuse('key_reused', 'This idempotency key was used in the last 10 minutes for a different '
      .. 'request. Use a new key for each new write.')
  end
  return string.sub(stored, #body + 1)
end

local function store_reply(key, body, reply)
  if not key then return end
  if not replies_ready then rotate_replies() end
  redis.call('HSET', K.replies, key, body .. reply)
end

-- Checks that the write may be made, and stamps what it appends with its task's chain.
-- Returns what follows the chain in the cargo of the task's lease.
local function admit(stamp)
  cause.chain, cause.task = 0, 0
  if not stamp.task then
    if board().created == 0 then refuse('no_board', 'The board does not exist.') end
    return ''
  end
  local lease = held_lease('task', stamp.task, stamp.lease)
  if not lease then
    refuse('lease_lost', 'Task task-' .. stamp.task .. ' is no longer yours: it has ended, or its '
      .. 'lease ran out and it was handed on. Stop working on it.')
  end
  local chain, rest = string.match(lease.cargo, '^(%d+) ?(.*)$')
  cause.chain, cause.task = tonumber(chain), tonumber(stamp.task)
  return rest
end

-- Notes that `source` has written up to here, so that its reads wait for the controller.
local function wrote(source)
  redis.call('HSET', K.writers, source, int(board().seq))
end

-- Runs `change(stamp)` unless its key was seen, and returns its reply: a short string of ids.
-- The stamp is ARGV[1].
local function once(change)
  local stamp = cjson.decode(ARGV[1])
  local reply = earlier_reply(stamp.key, stamp.body)
  if reply then return reply end
  admit(stamp)
  local before = board().seq
  reply = change(stamp) or ''
  store_reply(stamp.key, stamp.body, reply)
  if board().seq > before then wrote(stamp.source) end
  return reply
end
