-- Waiting on a run, and waking those who do.
-- include: runs tasks

-- Wakes whoever waits for something to happen to the run. The caller saves it.
local function stir(job)
  job.revision = job.revision + 1
  notify('run ' .. job.key)
  for task in pairs(job.waiters) do wake_task(task) end
  job.waiters = {}
end

-- Notes that the caller waits, until `due` if that is given, and returns the answer that says so.
local function delay(job, stamp, what, due)
  if stamp.task then job.waiters[stamp.task] = true end
  if what and job.waiting_for ~= what then
    job.waiting_for = what
    tell('run.waiting', job, stamp.source)
  end
  save_run(job)
  return { delay = { revision = job.revision, seconds = due and math.max(0, due - now()) / 1e6 } }
end

local function stop_waiting(job, stamp, what)
  if job.waiting_for ~= what then return end
  job.waiting_for = nil
  if stamp.task then job.waiters[stamp.task] = nil end
  save_run(job)
end

local function wake_next_in_turn(job)
  while #job.queue > 0 do
    local task = load_task(tonumber(table.remove(job.queue, 1)))
    if task and (task.state == 'running' or task.why == 'suspended') then
      return wake_task(task.number)
    end
  end
end
