-- Lists the next tasks of an agent in each state.
-- ARGV: the agent, the number after which to start, and how many of each state.
-- keys: tasks_by_state
-- flags: no-writes

local numbers = {}
for _, state in ipairs({ 'ready', 'running', 'waiting', 'done', 'parked', 'dead' }) do
  local prefix = state .. '\n' .. ARGV[1] .. '\n'
  for _, member in ipairs(redis.call('ZRANGEBYLEX', K.tasks_by_state,
    '(' .. prefix .. padded(ARGV[2]), '(' .. prefix .. '\255', 'LIMIT', 0, ARGV[3])) do
    numbers[#numbers + 1] = number_at_end(member)
  end
end
return numbers
