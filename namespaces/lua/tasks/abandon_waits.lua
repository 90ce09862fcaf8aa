-- Stores the waits that a task's handler has cancelled. The write header names the task.
-- ARGV: the write header; the hashes of the waits, separated by spaces.
-- include: write tasks
-- flags: allow-oom

write_once(function(header)
  local task = load_task(tonumber(header.task))
  task.abandoned_waits = ARGV[2] ~= '' and ARGV[2] or nil
  save_task(task)
end)
