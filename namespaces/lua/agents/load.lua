-- Reads agents.
-- ARGV: their names.
-- Returns: for each that exists, its name, the seq of its first start and its record; then for each
--   older version its record, and its last seq or -1.
-- keys: agents_since
-- include: agent_versions
-- flags: no-writes

local result = {}
for _, name in ipairs(ARGV) do
  local record, agent = redis.call('HGET', K.agents, name), load_agent(name)
  if record then
    local found = { name, redis.call('HGET', K.agents_since, name), record }
    local versions = agent and agent.versions or {}
    for _, version in ipairs(#versions > 1 and versions or {}) do
      local older = redis.call('HGET', K.agent_versions, version_key(name, version))
      if older ~= record then found[#found + 1] = { older, version.last_seq or -1 } end
    end
    result[#result + 1] = found
  end
end
return result
