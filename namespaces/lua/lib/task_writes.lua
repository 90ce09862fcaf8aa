-- Records what an unfinished task has written, so that its next delivery does not write it again. A
-- member is "<task><dedup key><number><lease>": the dedup key is a digest of the write, and the
-- number identifies its record. A delivery matches each member at most once, so what a handler
-- writes twice is stored twice.
-- keys: task_writes

local matched = {}

-- Finds an earlier delivery's write for which `is_current(number)`. Returns its number and member.
local function find_earlier_write(header, dedup_key, is_current)
  local prefix = padded(header.task) .. dedup_key
  for _, member in ipairs(with_prefix(K.task_writes, prefix, -1)) do
    local number = int(tonumber(string.sub(member, #prefix + 1, #prefix + 12), 16))
    local is_earlier = string.sub(member, #prefix + 13) ~= header.lease
    if is_earlier and not matched[member] and is_current(number) then
      matched[member] = true
      return number, member
    end
  end
end

-- Records a write of this delivery, in place of the `earlier` member if there is one.
local function record_write(header, dedup_key, number, earlier)
  if earlier then redis.call('ZREM', K.task_writes, earlier) end
  local member = padded(header.task) .. dedup_key .. padded(number) .. header.lease
  redis.call('ZADD', K.task_writes, 0, member)
end

local function drop_task_writes(number)
  redis.call('ZREMRANGEBYLEX', K.task_writes, '[' .. padded(number), '(' .. padded(number + 1))
end

-- How often this delivery has switched to the value `dedup_key` on `topic`, this time included.
-- Repeating a value does not count; returning to it after another value does.
local function count_switches(header, topic, dedup_key)
  local prefix = padded(header.task) .. ' ' .. header.lease .. topic
  local last, switch = prefix .. '=', prefix .. '#' .. dedup_key
  local count = redis.call('ZLEXCOUNT', K.task_writes, '[' .. switch, '(' .. switch .. '\255')
  if count > 0 and redis.call('ZSCORE', K.task_writes, last .. dedup_key) then return count end
  redis.call('ZREMRANGEBYLEX', K.task_writes, '[' .. last, '(' .. last .. '\255')
  redis.call('ZADD', K.task_writes, 0, last .. dedup_key, 0, switch .. padded(count))
  return count + 1
end
