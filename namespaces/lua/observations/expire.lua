-- Ends the observations whose ttl has run out.
-- ARGV: their seqs.
-- include: observations
-- flags: allow-oom

for _, seq in ipairs(ARGV) do
  if pop_due_timer('observation', seq) then end_observation(seq, 'expired') end
end
