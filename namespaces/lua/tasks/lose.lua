-- Requeues the tasks whose lease has run out. One that keeps killing its workers goes dead.
-- ARGV: their numbers.
-- include: tasks
-- flags: allow-oom

local FEWEST_LOSSES = 5

for _, number in ipairs(ARGV) do
  local task = take_timer('task', number) and load_task(tonumber(number))
  if task and task.state == 'running' then
    local agent = agent_state(task.agent)
    task.losses = task.losses + 1
    if task.losses >= math.max(FEWEST_LOSSES, agent and agent.attempts or 0) then
      close_task(task, 'dead', 'lost')
      announce('task.dead', task, { attempt = task.attempt }, task.agent)
    else
      queue_task(task)
    end
    report_outcome(task, 'lost')
    save_task(task)
  end
end
