-- Deletes the versions that no moment since the log's start needs, and topics that are empty.
-- ARGV: the horizon; then for each topic its id, and '1' if it was empty at the horizon.
-- Returns: how many of the topics are done.
-- keys: lessons tallies
-- include: horizon topics memory
-- flags: allow-oom

local MEMBER_BYTES, budget = 110, 2000

require_horizon()
for at = 3, #ARGV, 2 do
  local topic, was_empty = ARGV[at], ARGV[at + 1] == '1'
  -- A version may be stored as changes to those before it.
  local needed = version_of(topic, FIRST - 1)
  if needed then
    local next = redis.call('ZRANGEBYLEX', K.versions, '(' .. needed[1], '(' .. topic .. '\255',
      'LIMIT', 0, 1)[1]
    local goes_whole = was_empty and (not next or depth_of(next) == 0)
    local last = goes_whole and '[' .. needed[1] or '(' .. needed[#needed]
    local members = redis.call('ZRANGEBYLEX', K.versions, '[' .. topic, last, 'LIMIT', 0,
      budget + 256)
    -- Stopping short must leave the needed version whole.
    local is_cut = #members == budget + 256
    if is_cut then members = { unpack(members, 1, budget) } end
    for _, member in ipairs(members) do charge(-#member - MEMBER_BYTES) end
    call_many('ZREM', K.versions, members)
    if is_cut then return (at - 3) / 2 end
    if goes_whole and not next then
      redis.call('ZREM', K.lessons, topic)
      redis.call('HDEL', K.tallies, topic)
      drop_derived(topic)
    end
    budget = budget - #members
    if budget <= 0 then return (at - 1) / 2 end
  end
end
return (#ARGV - 2) / 2
