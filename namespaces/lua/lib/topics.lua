-- Reading topics' versions. A member is <topic id><padded seq><number><depth><body>; versions.py.
-- keys: versions

local TOPIC_CHARS = 24

local function depth_of(member)
  return tonumber(string.sub(member, 45, 46), 16)
end

-- The members that make up a topic's version at a seq ('' for now), newest first; or nil.
local function version_of(topic, at)
  local upper = '(' .. topic .. (at == '' and '\255' or padded(at + 1))
  local found = redis.call('ZREVRANGEBYLEX', K.versions, upper, '[' .. topic, 'LIMIT', 0, 1)
  if not found[1] then return nil end
  local depth = depth_of(found[1])
  if depth == 0 then return found end
  return redis.call('ZREVRANGEBYLEX', K.versions, upper, '[' .. topic, 'LIMIT', 0, depth + 1)
end
