-- Erases memories, each with its history.
-- ARGV: the write header, then seqs.
-- Returns: the number of records erased.
-- include: write memories revisions
-- flags: allow-oom

return write_once(function(header)
  local count = 0
  for index = 2, #ARGV do
    count = count + erase_with_history(ARGV[index], 'memory.forgotten', header.source)
  end
  if count > 0 then count_erasure_outside_topics() end
  return int(count)
end)
