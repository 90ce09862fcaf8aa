-- Erases the memories whose ttl has run out.
-- ARGV: their seqs.
-- include: memory
-- flags: allow-oom

for _, seq in ipairs(ARGV) do
  if take_timer('memory', seq) then erase_with_history(seq, 'memory.expired') end
end
