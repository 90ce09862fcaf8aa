-- Deletes the chain budgets whose root, a log entry ('c') or a retried parked task ('t'), is gone.
-- ARGV: the cutoff, then the budgets' names.
-- keys: chain_budgets tasks
-- include: cutoff
-- flags: allow-oom

check_cutoff()
for i = 3, #ARGV do
  local kind, number = string.match(ARGV[i], '(%a)(%d+)$')
  if kind == 'c' and tonumber(number) < FIRST_SEQ
    or kind == 't' and redis.call('HEXISTS', K.tasks, number) == 0 then
    redis.call('HDEL', K.chain_budgets, ARGV[i])
  end
end
