-- Reading the versions of topics. A member is <topic id><padded seq><number><depth><body>; see
-- model/topics/versions.py. A version of depth N is stored as a delta on the N members before it.
-- keys: versions

local TOPIC_CHARS = 24

local function version_depth(member)
  return tonumber(string.sub(member, 45, 46), 16)
end

-- The members that make up a topic's version at a seq ('' for now), newest first; or nil.
local function load_version(topic, seq)
  local upper = '(' .. topic .. (seq == '' and '\255' or padded(seq + 1))
  local found = redis.call('ZREVRANGEBYLEX', K.versions, upper, '[' .. topic, 'LIMIT', 0, 1)
  if not found[1] then return nil end
  local depth = version_depth(found[1])
  if depth == 0 then return found end
  return redis.call('ZREVRANGEBYLEX', K.versions, upper, '[' .. topic, 'LIMIT', 0, depth + 1)
end
