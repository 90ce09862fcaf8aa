-- Waiting on a run, and waking the tasks that wait.
-- include: runs tasks

-- Wakes everything that waits for the run to change. The caller saves the run.
local function wake_waiters(run)
  run.revision = run.revision + 1
  notify('run ' .. run.key)
  for task in pairs(run.waiters) do wake_task(task) end
  run.waiters = {}
end

-- Registers the caller as waiting, until `due` if given. Returns the reply that tells it to wait.
local function start_waiting(run, header, waiting_for, due)
  if header.task then run.waiters[header.task] = true end
  if waiting_for and run.waiting_for ~= waiting_for then
    run.waiting_for = waiting_for
    append_run_event('run.waiting', run, header.source)
  end
  save_run(run)
  return { delay = { revision = run.revision, seconds = due and math.max(0, due - now()) / 1e6 } }
end

local function stop_waiting(run, header, waiting_for)
  if run.waiting_for ~= waiting_for then return end
  run.waiting_for = nil
  if header.task then run.waiters[header.task] = nil end
  save_run(run)
end

local function wake_next_queued(run)
  while #run.queue > 0 do
    local task = load_task(tonumber(table.remove(run.queue, 1)))
    if task and (task.state == 'running' or task.why == 'suspended') then
      return wake_task(task.number)
    end
  end
end
