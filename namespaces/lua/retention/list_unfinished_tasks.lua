-- Lists the numbers of all tasks that may still run, atomically.
-- keys: tasks_by_state
-- flags: no-writes

local numbers = {}
for _, range in ipairs({ { '-', '(done\n' }, { '(done\n\255', '+' } }) do
  for _, member in ipairs(redis.call('ZRANGEBYLEX', K.tasks_by_state, range[1], range[2])) do
    numbers[#numbers + 1] = number_at_end(member)
  end
end
return numbers
