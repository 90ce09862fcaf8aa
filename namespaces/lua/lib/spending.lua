-- The totals of what tasks have cost. stores/spending.py describes the keys.
-- keys: spending spending_order promotion_counts
-- include: size

local TOTAL_BYTES = 200

local function order_member(kind, name, nanos)
  return kind .. '\n' .. padded(math.max(2 ^ 47 - math.ceil(nanos / 1000), 0)) .. name
end

-- Removes a total, and returns its amount, tokens and tasks.
local function pop_total(kind, name)
  local stored = redis.call('HGET', K.spending, kind .. '\n' .. name)
  if not stored then return 0, 0, 0 end
  local nanos, tokens, tasks = string.match(stored, '(%d+) (%d+) (%d+)')
  redis.call('HDEL', K.spending, kind .. '\n' .. name)
  redis.call('ZREM', K.spending_order, order_member(kind, name, tonumber(nanos)))
  add_bytes(-TOTAL_BYTES - 2 * #name)
  return tonumber(nanos), tonumber(tokens), tonumber(tasks)
end

local function save_total(kind, name, nanos, tokens, tasks)
  redis.call('HSET', K.spending, kind .. '\n' .. name,
    string.format('%.0f %.0f %d', nanos, tokens, tasks))
  redis.call('ZADD', K.spending_order, 0, order_member(kind, name, nanos))
  add_bytes(TOTAL_BYTES + 2 * #name)
end
