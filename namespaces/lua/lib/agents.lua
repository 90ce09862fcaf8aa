-- The part of an agent that scripts act on: { attempts, backoff, max_backoff, interval, next_at,
-- shaky, unjudged, probe }. Durations are milliseconds. `next_at` is microseconds, as text.
-- keys: agent_states

local agent_cache, agents_changed = {}, {}

local function agent_state(name)
  if agent_cache[name] == nil then
    local stored = redis.call('HGET', K.agent_states, name)
    agent_cache[name] = stored and cjson.decode(stored) or false
  end
  return agent_cache[name] or nil
end

local function save_agent(name, state)
  agent_cache[name] = state
  if agents_changed[name] then return end
  agents_changed[name] = true
  at_end(function() redis.call('HSET', K.agent_states, name, cjson.encode(agent_cache[name])) end)
end
