-- Records a ruling, a merge, the undoing of one, or a question.
-- ARGV: the stamp, the event type, the topic id, the record, the event's data or '', the number
--   that the topic's version must have or '', and what there is not to undo or ''.
-- Returns: the directive's seq.
-- keys: directives directives_by_topic observations_by_subject
-- include: write topics

local kind, topic, record, wanted = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[6])

-- The gateway has compared the versions. This finds a write that came after it looked.
local function is_overtaken()
  local cursor = tonumber(redis.call('HGET', K.meta, 'cursor')) or 0
  local version = version_of(topic, '')
  local number = version and string.sub(version[1], 37, 44) or '00000000'
  if tonumber(number, 16) ~= wanted then return true end
  local later = padded(cursor + 1)
  if redis.call('ZLEXCOUNT', K.directives_by_topic, '[' .. topic .. later, '(' .. topic .. '~') > 0 then
    return true
  end
  local subject, attribute = string.sub(topic, 1, 16), string.sub(topic, 17)
  for _, member in ipairs(redis.call('ZRANGEBYLEX', K.observations_by_subject,
    '[' .. subject .. later, '(' .. subject .. '\255', 'LIMIT', 0, 1000)) do
    if string.sub(member, -#attribute) == attribute then return true end
  end
  return false
end

return once(function(stamp)
  if ARGV[7] ~= '' then refuse('not_found', ARGV[7]) end
  if wanted and (wanted < 0 or is_overtaken()) then
    refuse('version_mismatch', 'The topic has changed since you read it. Read it again, and rule '
      .. 'with its new version if you still mean to.', { field = 'if_version' })
  end
  need_room(stamp, #record + DIRECTIVE_BYTES)
  local seq = append(kind, { source = stamp.source, ref = topic, data = ARGV[5] ~= '' and ARGV[5] or nil })
  redis.call('HSET', K.directives, int(seq), '[' .. int(now()) .. ',' .. record .. ']')
  -- Questions sort apart, since weighing never reads them.
  redis.call('ZADD', K.directives_by_topic, 0, topic .. (kind == 'ask.opened' and '~' or '') .. padded(seq))
  charge(#record + DIRECTIVE_BYTES)
  return int(seq)
end)
