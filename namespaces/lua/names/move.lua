-- Moves observations and commands to the topics that the aliases now give them. They keep their
-- seqs. The controller makes a moved vote current when it weighs its new topic.
-- ARGV: the aliases' revision, and a JSON array of [seq, the old record's SHA-1, the new record,
--   the old topic, the new topic, the value key, or '' if private, or null for a command,
--   the old subject as it is listed, the finding ids that it is given].
-- Returns: the log's last seq; or nil if the aliases or a record have changed, and nothing moved.
-- keys: observations_by_subject directives_by_topic standing audits
-- include: log names premise_checks topic_sections
-- flags: allow-oom

if tonumber(ARGV[1]) ~= revision('aliases') then return nil end
local moves, bytes = cjson.decode(ARGV[2]), 0
local function records_of(move)
  return move[6] == cjson.null and K.directives or K.observations
end
for _, move in ipairs(moves) do
  local stored = redis.call('HGET', records_of(move), int(move[1]))
  if not stored or redis.sha1hex(stored) ~= move[2] then return nil end
  bytes = bytes + #move[3] - #stored
end

local function audit_member(topic, suffix)
  return string.sub(topic, 17) .. suffix .. string.sub(topic, 1, 16)
end

local function by_subject(topic, suffix)
  return string.sub(topic, 1, 16) .. suffix .. string.sub(topic, 17)
end

-- A join can make a topic rest on itself. Such a link is left out, and its vote does not count.
local is_cycle = {}
local function without_cycles(topic, given)
  local kept = {}
  for _, id in ipairs(given) do
    local premise = string.sub(id, 1, TOPIC_ID_CHARS)
    if is_cycle[premise .. topic] == nil then
      local ok, found = pcall(rests_on, premise, topic, { dependants = {}, premises = {}, steps = 0 })
      is_cycle[premise .. topic] = premise == topic or not ok or found
    end
    if not is_cycle[premise .. topic] then kept[#kept + 1] = id end
  end
  return kept
end

local gained, lost, linked = {}, {}, {}
for _, move in ipairs(moves) do
  local seq, _, record, from, into, value, subject, given = unpack(move)
  local suffix = padded(seq)
  redis.call('HSET', records_of(move), int(seq), record)
  if value == cjson.null then
    redis.call('ZREM', K.directives_by_topic, from .. suffix)
    redis.call('ZADD', K.directives_by_topic, 0, into .. suffix)
    if redis.call('ZREM', K.audits, audit_member(from, suffix)) == 1 then
      redis.call('ZADD', K.audits, 0, audit_member(into, suffix))
    end
  else
    redis.call('ZREM', K.observations_by_subject, by_subject(from, suffix))
    redis.call('ZADD', K.observations_by_subject, 0, by_subject(into, suffix))
    redis.call('ZREM', K.standing, from .. value .. suffix)
  end
  if given[1] and redis.call('HEXISTS', K.premises, int(seq)) == 1 then
    unindex_premises(seq)
    linked[#linked + 1] = { seq, into, given }
  end
  if value ~= '' then
    unlist_subject(from, subject)
    gained[#gained + 1], lost[#lost + 1] = into, from
  end
end
for _, link in ipairs(linked) do index_premises(link[1], link[2], without_cycles(link[2], link[3])) end
add_bytes(bytes)
-- Those that gained come first, so that the controller knows what became of a finding that left.
for _, topics in ipairs({ gained, lost }) do
  local is_logged = {}
  for _, topic in ipairs(topics) do
    if not is_logged[topic] then append_event('alias.applied', { ref = topic }) end
    is_logged[topic] = true
  end
end
return board().seq
