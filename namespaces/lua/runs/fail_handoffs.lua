-- Marks handoffs that no task will answer, and wakes their runs. A reply that was sent still counts.
-- ARGV: for each, the seq of its event, a space, and the reason. Other events are skipped.
-- include: run_waits
-- flags: allow-oom

for _, id in ipairs(ARGV) do
  local seq, reason = string.match(id, '^(%d+) (%a+)$')
  local item = pop_due_timer('handoff', id) and redis.call('XRANGE', K.log, seq, seq)[1]
  local entry = item and cjson.decode(item[2][2])
  local field = entry and entry[1] == 'run.handoff' and entry[6]
  local handoff = field and load_item(field)
  local run = handoff and find_run(string.sub(field, 1, 20))
  if run then
    handoff.state = reason
    save_item(field, handoff)
    wake_waiters(run)
    save_run(run)
  end
end
