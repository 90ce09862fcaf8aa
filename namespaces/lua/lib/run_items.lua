-- A run's items: steps, checkpoints, actions and so on. stores/runs/items.py describes the layout.
-- keys: run_items run_index run_states waiting_since
-- include: size

local ITEM_BYTES = 200

local function name_key(name)
  return string.sub(redis.sha1hex(name), 1, 20)
end

local function get_item(field)
  return redis.call('HGET', K.run_items, field) or nil
end

local function put_item(field, text)
  local before = redis.call('HSTRLEN', K.run_items, field)
  if redis.call('HSET', K.run_items, field, text) == 1 then
    redis.call('ZADD', K.run_index, 0, field)
    add_bytes(ITEM_BYTES)
  end
  add_bytes(#text - before)
end

local function drop_item(field)
  local bytes = redis.call('HSTRLEN', K.run_items, field)
  if redis.call('HDEL', K.run_items, field) == 1 then add_bytes(-ITEM_BYTES - bytes) end
  redis.call('ZREM', K.run_index, field)
end

local function load_item(field)
  local stored = get_item(field)
  return stored and cjson.decode(stored)
end

local function save_item(field, item)
  put_item(field, cjson.encode(item))
end

-- Moves an action or approval in the index by state, from `before` to `state`. Either may be nil.
local function move_in_index(field, before, state)
  local kind = string.sub(field, 21, 21)
  if before then redis.call('ZREM', K.run_states, kind .. before .. ' ' .. field) end
  if state then redis.call('ZADD', K.run_states, 0, kind .. state .. ' ' .. field) end
  if state == 'pending' or state == 'unknown' then
    if before ~= state then redis.call('ZADD', K.waiting_since, int(now()), field) end
  elseif before == 'pending' or before == 'unknown' then
    redis.call('ZREM', K.waiting_since, field)
  end
end

-- The fields of a run's actions ('x') or approvals ('p') that are in a state.
local function fields_in_state(key, kind, state)
  local fields = with_prefix(K.run_states, kind .. state .. ' ' .. key, -1)
  for i, member in ipairs(fields) do fields[i] = string.sub(member, #state + 3) end
  return fields
end
