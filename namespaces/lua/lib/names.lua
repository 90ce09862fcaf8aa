-- The spellings that a board has stored, and the revision of its aliases. See stores/names.py.
-- keys: names aliases observations directives
-- include: revisions size

local NAME_BYTES, ALIAS_BYTES = 110, 150
local COMPLETE = '#'

-- False while a board has records from before it kept `names`.
local function has_all_names()
  return redis.call('ZSCORE', K.names, COMPLETE)
    or redis.call('EXISTS', K.observations, K.directives) == 0
end

-- The member with this spelling, or else with another spelling of the same name, or nil.
local function stored_name(member)
  local first = with_prefix(K.names, string.match(member, '^[^\t]*\t'), 1)[1]
  return first and first ~= member and redis.call('ZSCORE', K.names, member) and member or first
end

local function add_name(member)
  if redis.call('ZADD', K.names, 0, member) == 1 then add_bytes(#member + NAME_BYTES) end
end

-- `assumed` is a JSON array of the aliases' revision and the members that a write relies on.
-- Returns nil if any of it is wrong. Otherwise returns the members that are not stored yet, each
-- with its name's id, for the write to add.
local function check_names(assumed)
  local aliases, members = unpack(cjson.decode(assumed))
  if tonumber(aliases) ~= revision('aliases') then return nil end
  if not redis.call('ZSCORE', K.names, COMPLETE) then
    if not has_all_names() then return nil end
    if board().created > 0 then redis.call('ZADD', K.names, 0, COMPLETE) end
  end
  local new = {}
  for id, member in pairs(members) do
    local stored = stored_name(member)
    if not stored then new[id] = member elseif stored ~= member then return nil end
  end
  return new
end
