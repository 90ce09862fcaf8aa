-- Finds the next task that a worker's version of an agent can run.
-- A task that is for other versions moves from the agent's queue to a side queue, which is named
-- for those versions. The agent's state lists these as `side_queues`.
-- A task that no version has a handler for waits in `unhandled_tasks`, as
-- "<agent>\n<generation><number>", until the versions change.
-- include: tasks agent_versions

local MAX_REQUEUED = 200

-- The ids of the versions that have the task's trigger, or else its handler. If none has, it is for
-- the newest, which may have the handler under another name.
local function versions_for(task, current)
  for _, route in ipairs({ task.trigger or task.handler, task.handler }) do
    local ids = {}
    for _, version in ipairs(current) do
      if has_member(task.agent, version, 'r' .. route) then ids[#ids + 1] = version.id end
    end
    if #ids > 0 then
      table.sort(ids)
      return table.concat(ids, ' ')
    end
  end
  return current[1].id
end

local function is_listed(ids, version)
  return string.find(ids, version.id, 1, true) ~= nil
end

-- Moves the task to a side queue, unless `version` can run it. Returns true if it has moved.
local function route_elsewhere(task, agent, version)
  local current = current_versions(agent)
  local ids = #current > 1 and versions_for(task, current)
  if not ids or is_listed(ids, version) then return false end
  redis.call('ZREM', K.task_queue, queue_member(task))
  task.side_queue, agent.side_queues = ids, agent.side_queues or {}
  agent.side_queues[ids] = true
  redis.call('ZADD', K.task_queue, 0, queue_member(task))
  save_agent(task.agent, agent)
  notify('tasks ' .. task.agent)
  return true
end

-- A side queue is for its versions. Once all have retired, any worker sorts its tasks again.
local function is_open_to(ids, agent, version)
  for _, other in ipairs(is_listed(ids, version) and {} or current_versions(agent)) do
    if is_listed(ids, other) then return false end
  end
  return true
end

-- The number of the first task in the queues that are open to `version`, or nil.
local function first_queued(name, agent, version)
  local first = with_prefix(K.task_queue, queue_prefix(name), 1)[1]
  for ids in pairs(agent.side_queues or {}) do
    local member = with_prefix(K.task_queue, queue_prefix(name, ids), 1)[1]
    if not member then
      agent.side_queues[ids] = nil
      save_agent(name, agent)
    elseif is_open_to(ids, agent, version)
      and (not first or string.sub(member, -36) < string.sub(first, -36)) then
      first = member
    end
  end
  return first and number_at_end(first)
end

-- Queues some of the tasks that had no handler in earlier versions. Returns true if more are left.
local function requeue_unhandled(name, agent)
  local members = redis.call('ZRANGEBYLEX', K.unhandled_tasks, '[' .. name .. '\n',
    '(' .. name .. '\n' .. padded(agent.generation), 'LIMIT', 0, MAX_REQUEUED)
  for _, member in ipairs(members) do
    local task = load_task(number_at_end(member))
    queue_task(task)
    save_task(task)
  end
  return #members == MAX_REQUEUED
end
