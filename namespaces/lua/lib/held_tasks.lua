-- Holding a restored task until an operator releases it. stores/held.py describes the key.
-- keys: held
-- include: tasks

-- A suspended task only loses its timer: its run is paused, and so lets it start nothing.
local function hold_task(task)
  if task.why == 'suspended' then
    clear_timer('task_due', int(task.number))
  else
    local was_running = task.state == 'running'
    set_state(task, 'waiting', 'restored')
    if was_running then report_outcome(task, 'lost') end
    save_task(task)
  end
  redis.call('HSET', K.held, 'task ' .. int(task.number), '')
end

-- Holds a task that was just created, if it follows from an event that was restored.
local function hold_if_restored(task, restored_seq)
  local oldest = math.min(task.chain, tonumber(string.match(task.seqs, '%d+')))
  if oldest <= restored_seq and task.number and task.state ~= 'parked' then hold_task(task) end
end
