-- Shared by the scripts on memories. stores/memories.py and stores/recall.py describe the layout.
-- keys: memories memory_order memory_keys memories_by_namespace memory_ends memory_folds
-- keys: memory_vectors memory_analyses memory_votes memory_changes memory_erased memory_marks
-- include: log timers size rewrite

local MEMORY_INDEX_BYTES = 1000
local MAX_TOMBSTONES = 10000
local last_change

-- Returns the next change number. It follows the clock, so that none is reused after a failover.
local function next_change()
  if not last_change then
    last_change = math.max(tonumber(redis.call('HGET', K.memory_marks, 'change')) or 0, now())
    notify('memories')
    on_exit(function() redis.call('HSET', K.memory_marks, 'change', int(last_change)) end)
  end
  last_change = last_change + 1
  return int(last_change)
end

-- Makes the search index reload this memory, or this topic's votes.
local function mark_changed(id)
  redis.call('ZADD', K.memory_changes, next_change(), id)
end

-- Makes the next recall by `source` wait until the index has the changes so far.
local function record_change_by(source)
  if last_change then redis.call('HSET', K.memory_marks, 'by ' .. source, int(last_change)) end
end

-- Returns { version, namespace_id, key_id, namespace, bytes } without decoding the body, or nil.
local function memory_info(seq)
  local record = redis.call('HGET', K.memories, seq)
  if not record then return nil end
  local first_line = string.sub(record, 1, string.find(record, '\n', 1, true) - 2)
  local _, version, namespace_id, key_id, namespace = unpack(cjson.decode(first_line .. ']'))
  return { version = version, namespace_id = namespace_id, key_id = key_id, namespace = namespace,
    bytes = #record }
end

local function drop_index_data(id)
  redis.call('HDEL', K.memory_vectors, id)
  redis.call('HDEL', K.memory_votes, id)
  redis.call('ZREM', K.memory_changes, id)
end

local function erase_memory(seq)
  local info, suffix = memory_info(seq), padded(seq)
  local kept = string.match(redis.call('HGET', K.memory_ends, seq) or '', '^folded %d+ %d+ (%d+)')
  if kept then redis.call('ZREM', K.memory_folds, padded(kept) .. suffix) end
  redis.call('HDEL', K.memories, seq)
  redis.call('HDEL', K.memory_ends, seq)
  redis.call('ZREM', K.memory_order, seq)
  redis.call('ZREM', K.memory_keys, info.key_id .. info.namespace_id .. suffix)
  redis.call('ZREM', K.memories_by_namespace, info.namespace_id .. suffix)
  drop_index_data(seq)
  add_bytes(-redis.call('HSTRLEN', K.memory_analyses, seq))
  redis.call('HDEL', K.memory_analyses, seq)
  clear_timer('memory', seq)
  add_bytes(-info.bytes - MEMORY_INDEX_BYTES)
  redis.call('ZADD', K.memory_erased, next_change(), seq)
  if redis.call('ZCARD', K.memory_erased) > MAX_TOMBSTONES then
    redis.call('HSET', K.memory_marks, 'floor', redis.call('ZPOPMIN', K.memory_erased)[2])
  end
end

-- Erases a memory with its merged duplicates or, if it is the current one of a key, with the key's
-- earlier versions. Appends an event of this `kind`, and returns the number of records erased.
local function erase_with_history(seq, kind, source)
  local info = memory_info(seq)
  if not info then return 0 end
  local members = with_prefix(K.memory_folds, padded(seq), -1)
  if info.key_id ~= '' and redis.call('HEXISTS', K.memory_ends, seq) == 0 then
    members = with_prefix(K.memory_keys, info.key_id .. info.namespace_id, -1)
  else
    members[#members + 1] = padded(seq)
  end
  for _, member in ipairs(members) do erase_memory(int(number_at_end(member))) end
  append_event(kind, { ref = 'mem-' .. seq, namespace = info.namespace, source = source })
  if kind == 'memory.expired' then request_rewrite() end
  return #members
end
