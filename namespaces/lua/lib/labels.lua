-- The check that a label is still the one that its caller saw.
-- keys: directives directives_by_topic

-- `seen` is the seq of the topic's label, '0' for none, or '' for no check.
local function require_label(topic, seen)
  if seen == '' then return end
  local current = 0
  for _, member in ipairs(redis.call('ZRANGEBYLEX', K.directives_by_topic, '[' .. topic,
    '(' .. topic .. '~')) do
    local seq = number_at_end(member)
    local kind = string.match(redis.call('HGET', K.directives, int(seq)) or '', '^%[%d+,%["(%a+)')
    if kind == 'label' then current = seq elseif kind == 'unlabel' then current = 0 end
  end
  if current ~= tonumber(seen) then
    raise('version_mismatch', "The topic's label has changed since you read it, so it was left as "
      .. 'it is. Read it again.', { field = 'if_label' })
  end
end
