-- Stores a version of an agent.
-- ARGV: the write header, the agent's record, and its routes as a JSON array.
-- Returns: the version's id.
-- keys: agents_since
-- include: write agent_versions

local MAX_VERSIONS = 64

return write_once(function(header)
  local name, record = header.source, ARGV[2]
  local agent, id = load_agent(name) or { unjudged = 0 }, version_id(record)
  local current = current_versions(agent)
  if #current == 1 and current[1].id == id and redis.call('HGET', K.agents, name) == record then
    add_members(name, current[1], 'r', cjson.decode(ARGV[3]))
    return id
  end
  if redis.call('HEXISTS', K.agent_versions, name .. '\n' .. id) == 0 then
    require_space(header, 2 * #record)
    if #current >= MAX_VERSIONS then
      raise('limit_exceeded', 'The processes of "' .. name .. '" already have ' .. MAX_VERSIONS
        .. ' different sets of triggers or settings. Give different agents different names.',
        { limit = 'agent_versions' })
    end
  end
  ensure_versions(name, agent)
  local version = add_version(name, agent, record)
  add_members(name, version, 'r', cjson.decode(ARGV[3]))
  keep_for(version, JOIN_MILLIS)
  if not is_running(name, agent) then
    for _, other in ipairs(current_versions(agent)) do
      if other ~= version then retire(name, agent, other) end
    end
  end
  apply_record(name, agent, record)
  review_versions(name, agent)
  -- New triggers also apply to events that the controller has not reached, so none is missed.
  redis.call('HSETNX', K.agents_since, name, int(board().seq))
  return id
end)
