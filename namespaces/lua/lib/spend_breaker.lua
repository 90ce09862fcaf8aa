-- The limits on what an agent and a chain may spend. Amounts are billionths of a dollar.
-- keys: chain_budgets
-- include: log agents

-- Starts a new period if the last is over, and opens or closes the agent's breaker. While it is
-- open, returns the microseconds until it closes, or 0 if only a higher limit will close it.
local function update_spend_breaker(name, agent)
  if not (agent.max_spend or agent.spent) then return nil end
  local left = agent.spent and agent.spend_period
    and (agent.spend_since + agent.spend_period) * 1000 - now()
  if not agent.max_spend or (left and left <= 0) then
    agent.spent, agent.spend_since = nil, nil
    save_agent(name, agent)
  end
  local is_open = agent.spent ~= nil and agent.spent >= agent.max_spend
  if is_open ~= (agent.spend_opened ~= nil) then
    agent.spend_opened = is_open and math.floor(now() / 1000) or nil
    save_agent(name, agent)
    append_event(is_open and 'breaker.opened' or 'breaker.closed',
      { source = name, data = cjson.encode({ kind = 'spend', agent = name }) })
  end
  return is_open and (left or 0) or nil
end

local function charge_agent(name, nanos)
  local agent = load_agent(name)
  if not (agent and agent.max_spend) then return end
  update_spend_breaker(name, agent)
  agent.spent = (agent.spent or 0) + nanos
  agent.spend_since = agent.spend_since or math.floor(now() / 1000)
  save_agent(name, agent)
  update_spend_breaker(name, agent)
end

local function chain_spent(task)
  return tonumber(redis.call('HGET', K.chain_budgets, '$' .. task.allowance)) or 0
end

local function charge_chain(task, nanos)
  redis.call('HSET', K.chain_budgets, '$' .. task.allowance,
    string.format('%.0f', chain_spent(task) + nanos))
end
