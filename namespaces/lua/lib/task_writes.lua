-- What an unfinished task has written, so that its next delivery does not write it again.
-- A note is "<task><mark><number><lease>". The mark is a digest of what was written, and the number
-- finds the record. Each note serves a delivery once, so what a handler writes twice is kept twice.
-- keys: task_writes

local notes_met = {}

-- The number that an earlier delivery noted under `mark` and that `stands(number)`, and its note.
local function written_before(stamp, mark, stands)
  local prefix = padded(stamp.task) .. mark
  for _, note in ipairs(with_prefix(K.task_writes, prefix, -1)) do
    local number = int(tonumber(string.sub(note, #prefix + 1, #prefix + 12), 16))
    if string.sub(note, #prefix + 13) ~= stamp.lease and not notes_met[note] and stands(number) then
      notes_met[note] = true
      return number, note
    end
  end
end

-- Notes that this delivery has made the write, or has taken over the `earlier` note.
local function note_written(stamp, mark, number, earlier)
  if earlier then redis.call('ZREM', K.task_writes, earlier) end
  redis.call('ZADD', K.task_writes, 0, padded(stamp.task) .. mark .. padded(number) .. stamp.lease)
end

local function drop_task_writes(number)
  redis.call('ZREMRANGEBYLEX', K.task_writes, '[' .. padded(number), '(' .. padded(number + 1))
end

-- How often this delivery has turned to `mark` on `topic`, now included. Saying a value twice in a
-- row is one turn; coming back to it after another value is a second.
local function turns_to(stamp, topic, mark)
  local prefix = padded(stamp.task) .. ' ' .. stamp.lease .. topic
  local last, turn = prefix .. '=', prefix .. '#' .. mark
  local turns = redis.call('ZLEXCOUNT', K.task_writes, '[' .. turn, '(' .. turn .. '\255')
  if turns > 0 and redis.call('ZSCORE', K.task_writes, last .. mark) then return turns end
  redis.call('ZREMRANGEBYLEX', K.task_writes, '[' .. last, '(' .. last .. '\255')
  redis.call('ZADD', K.task_writes, 0, last .. mark, 0, turn .. padded(turns))
  return turns + 1
end
