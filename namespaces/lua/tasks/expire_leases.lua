-- Requeues the tasks whose lease has expired. One that keeps killing its workers becomes dead.
-- ARGV: their numbers.
-- include: tasks
-- flags: allow-oom

local MIN_LOSSES_TO_DIE = 5

for _, number in ipairs(ARGV) do
  local task = pop_due_timer('task', number) and load_task(tonumber(number))
  if task and task.state == 'running' then
    local agent = load_agent(task.agent)
    task.losses = task.losses + 1
    if task.losses >= math.max(MIN_LOSSES_TO_DIE, agent and agent.attempts or 0) then
      close_task(task, 'dead', 'lost')
      append_task_event('task.dead', task, { attempt = task.attempt }, task.agent)
    else
      queue_task(task)
    end
    report_outcome(task, 'lost')
    save_task(task)
  end
end
