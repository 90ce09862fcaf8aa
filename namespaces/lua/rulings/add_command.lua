-- Stores a topic command: a ruling, a merge, the undoing of one, or a question.
-- ARGV: the write header, the event type, the topic id, the record, the event's data or '', the
--   version that the topic must have or '', and a not_found message if there is nothing to undo or
--   '', the assumed names for `check_names`, a seq after which there must be no ruling or '', and
--   the label for `require_label`.
-- Returns: the command's seq; or nil if the board has other names, and nothing was written.
-- keys: directives directives_by_topic observations_by_subject
-- include: write topics names labels

local kind, topic, record, if_version = ARGV[2], ARGV[3], ARGV[4], tonumber(ARGV[6])

-- The gateway has compared the versions. This detects a write that came after that check.
local function has_changed()
  local cursor = tonumber(redis.call('HGET', K.meta, 'cursor')) or 0
  local version = load_version(topic, '')
  local number = version and string.sub(version[1], 37, 44) or '00000000'
  if tonumber(number, 16) ~= if_version then return true end
  local later = padded(cursor + 1)
  local from, to = '[' .. topic .. later, '(' .. topic .. '~'
  if redis.call('ZLEXCOUNT', K.directives_by_topic, from, to) > 0 then return true end
  local subject, attribute = string.sub(topic, 1, 16), string.sub(topic, 17)
  for _, member in ipairs(redis.call('ZRANGEBYLEX', K.observations_by_subject,
    '[' .. subject .. later, '(' .. subject .. '\255', 'LIMIT', 0, 1000)) do
    if string.sub(member, -#attribute) == attribute then return true end
  end
  return false
end

local function is_ruled_after(seq)
  for _, member in ipairs(redis.call('ZRANGEBYLEX', K.directives_by_topic,
    '(' .. topic .. padded(seq), '(' .. topic .. '~')) do
    local command = redis.call('HGET', K.directives, int(number_at_end(member)))
    if command and string.match(command, '^%[%d+,%["rule') then return true end
  end
  return false
end

local new_names = check_names(ARGV[8])
if not new_names then return nil end

return write_once(function(header)
  if ARGV[7] ~= '' then raise('not_found', ARGV[7]) end
  if if_version and (if_version < 0 or has_changed()) then
    raise('version_mismatch', 'The topic has changed since you read it. Read it again, and decide '
      .. 'with its new version if you still mean to.', { field = 'if_version' })
  end
  if ARGV[9] ~= '' and is_ruled_after(tonumber(ARGV[9])) then
    raise('version_mismatch', 'The topic has had another ruling since you read it, so nothing was '
      .. 'withdrawn. Read it again.', { field = 'if_ruling' })
  end
  require_label(topic, ARGV[10])
  require_space(header, #record + COMMAND_BYTES)
  local data = ARGV[5] ~= '' and ARGV[5] or nil
  local seq = append_event(kind, { source = header.source, ref = topic, data = data })
  redis.call('HSET', K.directives, int(seq), '[' .. int(now()) .. ',' .. record .. ']')
  -- Questions sort separately, because tallying a topic never reads them.
  local separator = kind == 'ask.opened' and '~' or ''
  redis.call('ZADD', K.directives_by_topic, 0, topic .. separator .. padded(seq))
  add_bytes(#record + COMMAND_BYTES)
  for _, member in pairs(new_names) do add_name(member) end
  return int(seq)
end)
