-- Forgets the budgets whose root cause, an entry or a released task, is gone.
-- ARGV: the horizon, then allowances.
-- keys: chain_budgets tasks
-- include: horizon
-- flags: allow-oom

require_horizon()
for at = 3, #ARGV do
  local kind, number = string.match(ARGV[at], '(%a)(%d+)$')
  if kind == 'c' and tonumber(number) < FIRST
    or kind == 't' and redis.call('HEXISTS', K.tasks, number) == 0 then
    redis.call('HDEL', K.chain_budgets, ARGV[at])
  end
end
