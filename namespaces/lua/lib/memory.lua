-- What the scripts on memories share. memories.py has the layout.
-- keys: memories memory_order memory_keys memories_by_namespace memory_ends memory_folds
-- keys: memory_vectors memory_votes memory_changes memory_erased memory_marks
-- include: log timers size

local MEMORY_INDEX_BYTES = 1000
local KEPT_TOMBSTONES = 10000
local last_change

-- A number that grows with each change. It follows the clock, so a failover does not reuse one.
local function next_change()
  if not last_change then
    last_change = math.max(tonumber(redis.call('HGET', K.memory_marks, 'change')) or 0, now())
    notify('memories')
    at_end(function() redis.call('HSET', K.memory_marks, 'change', int(last_change)) end)
  end
  last_change = last_change + 1
  return int(last_change)
end

-- Has the index read this memory, or this topic's votes, again.
local function touch(id)
  redis.call('ZADD', K.memory_changes, next_change(), id)
end

-- Notes that a recall by `source` must wait for the changes so far.
local function touched_by(source)
  if last_change then redis.call('HSET', K.memory_marks, 'by ' .. source, int(last_change)) end
end

-- A record's { version, namespace_id, key_id, namespace, bytes }, or nil.
local function head_of(seq)
  local record = redis.call('HGET', K.memories, seq)
  if not record then return nil end
  local f = cjson.decode(string.sub(record, 1, string.find(record, '\n', 1, true) - 2) .. ']')
  return { version = f[2], namespace_id = f[3], key_id = f[4], namespace = f[5], bytes = #record }
end

local function seq_in(member)
  return int(tonumber(string.sub(member, -12), 16))
end

local function drop_derived(id)
  redis.call('HDEL', K.memory_vectors, id)
  redis.call('HDEL', K.memory_votes, id)
  redis.call('ZREM', K.memory_changes, id)
end

local function erase_memory(seq, head)
  local place = padded(seq)
  local into = string.match(redis.call('HGET', K.memory_ends, seq) or '', '^folded %d+ %d+ (%d+)')
  if into then redis.call('ZREM', K.memory_folds, padded(into) .. place) end
  redis.call('HDEL', K.memories, seq)
  redis.call('HDEL', K.memory_ends, seq)
  redis.call('ZREM', K.memory_order, seq)
  redis.call('ZREM', K.memory_keys, head.key_id .. head.namespace_id .. place)
  redis.call('ZREM', K.memories_by_namespace, head.namespace_id .. place)
  drop_derived(seq)
  clear_timer('memory', seq)
  charge(-head.bytes - MEMORY_INDEX_BYTES)
  redis.call('ZADD', K.memory_erased, next_change(), seq)
  if redis.call('ZCARD', K.memory_erased) > KEPT_TOMBSTONES then
    redis.call('HSET', K.memory_marks, 'floor', redis.call('ZPOPMIN', K.memory_erased)[2])
  end
end

-- Erases a memory; a current one takes its earlier versions and its folded duplicates with it.
-- Appends an event of this `kind`, and returns how many records went.
local function erase_with_history(seq, kind, source)
  local head = head_of(seq)
  if not head then return 0 end
  local members = with_prefix(K.memory_folds, padded(seq), -1)
  if head.key_id ~= '' and redis.call('HEXISTS', K.memory_ends, seq) == 0 then
    members = with_prefix(K.memory_keys, head.key_id .. head.namespace_id, -1)
  else
    members[#members + 1] = padded(seq)
  end
  for _, member in ipairs(members) do erase_memory(seq_in(member), head_of(seq_in(member))) end
  append(kind, { ref = 'mem-' .. seq, namespace = head.namespace, source = source })
  return #members
end
