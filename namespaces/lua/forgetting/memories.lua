-- Erases memories, each with its history.
-- ARGV: the stamp, then seqs.
-- Returns: how many records went.
-- include: write memory revisions
-- flags: allow-oom

return once(function(stamp)
  local count = 0
  for index = 2, #ARGV do
    count = count + erase_with_history(ARGV[index], 'memory.forgotten', stamp.source)
  end
  if count > 0 then revise('erasures') end
  return int(count)
end)
