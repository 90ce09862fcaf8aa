-- Retracts an observation.
-- ARGV: the write header, the observation's seq.
-- include: write observations

return write_once(function(header)
  end_observation(ARGV[2], 'retracted', header.source)
end)
