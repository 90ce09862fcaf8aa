-- Adds or removes an alias, and queues the moves of the records that it affects.
-- ARGV: the write header; what was assumed, for `check_names`; the name's id; the record without
--   its time, or '' to remove it; the id of the name that has the records now; a not_found message
--   or ''.
-- Returns: nil if an assumption was wrong, and nothing was written.
-- keys: alias_moves
-- include: write names
-- flags: allow-oom

local id, record = ARGV[3], ARGV[4]
local new_names = check_names(ARGV[2])
if not new_names then return nil end

return write_once(function(header)
  if ARGV[6] ~= '' then raise('not_found', ARGV[6]) end
  if record == '' then
    add_bytes(-redis.call('HSTRLEN', K.aliases, id) - ALIAS_BYTES)
    redis.call('HDEL', K.aliases, id)
  else
    local stored = '[' .. int(now()) .. ',' .. record .. ']'
    require_space(header, #stored + ALIAS_BYTES)
    for _, member in pairs(new_names) do add_name(member) end
    redis.call('HSET', K.aliases, id, stored)
    add_bytes(#stored + ALIAS_BYTES)
  end
  append_event(record == '' and 'alias.removed' or 'alias.added', { source = header.source })
  redis.call('HSET', K.alias_moves, ARGV[5], '')
  stamp_revision('aliases')
  stamp_revision('policies') -- The gateways load aliases with the schemas.
end)
