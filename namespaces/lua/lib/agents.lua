-- The state of an agent that scripts need. Durations are milliseconds.
--   attempts, backoff, max_backoff, interval: its settings
--   next_at: when its rate allows the next task, in microseconds, as text
--   shaky: true if a task has failed since the last success
--   unjudged: how many failures the controller has yet to process
--   probe: the task that is testing its failure breaker
--   max_spend, spend_period: its limit, in billionths of a dollar; without a period, a total
--   spent, spend_since: what it has spent in the current period, and when that began
--   spend_opened: when its spend breaker opened
--   costs: for each handler that is asked, the mean cost of a task and how many that is from
--   versions, generation, side_queues: see agent_versions.lua and task_routing.lua
-- keys: agent_states

local agent_cache, dirty_agents = {}, {}

local function load_agent(name)
  if agent_cache[name] == nil then
    local stored = redis.call('HGET', K.agent_states, name)
    agent_cache[name] = stored and cjson.decode(stored) or false
  end
  return agent_cache[name] or nil
end

local function save_agent(name, state)
  agent_cache[name] = state
  if dirty_agents[name] then return end
  dirty_agents[name] = true
  on_exit(function() redis.call('HSET', K.agent_states, name, cjson.encode(agent_cache[name])) end)
end
