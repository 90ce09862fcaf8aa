-- Ends the observations whose ttl has run out.
-- ARGV: their seqs.
-- include: observation_ends
-- flags: allow-oom

for _, seq in ipairs(ARGV) do
  if take_timer('observation', seq) then end_observation(seq, 'expired') end
end
