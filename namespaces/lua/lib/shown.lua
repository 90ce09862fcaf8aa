-- The values that each source has been shown. It holds hashes only.
--   `shown`: <source id><topic id><"+", or "-" if shown as ruled out> → <time><value keys>.
--   `shown_order`: <token id><time><that field>, so that a token's oldest can be dropped.
-- A time is a padded number of milliseconds, and the keys have a space before each.
-- keys: shown shown_order

local SHOWN_TIME_CHARS = 12

local function reader_id(name)
  return string.sub(redis.sha1hex(name), 1, 16)
end

local function shown_field(reader, topic, refutes)
  return reader .. topic .. (refutes and '-' or '+')
end

-- The keys that a reader was shown, each with a space before it.
local function shown_keys(reader, topic, refutes)
  local stored = redis.call('HGET', K.shown, shown_field(reader, topic, refutes))
  return stored and string.sub(stored, SHOWN_TIME_CHARS + 1) or ''
end
