-- Erases the memories whose ttl has run out.
-- ARGV: their seqs.
-- include: memories
-- flags: allow-oom

for _, seq in ipairs(ARGV) do
  if pop_due_timer('memory', seq) then erase_with_history(seq, 'memory.expired') end
end
