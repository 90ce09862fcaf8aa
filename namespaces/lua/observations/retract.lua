-- Withdraws an observation.
-- ARGV: the stamp, the observation's seq.
-- include: write observation_ends

return once(function(stamp)
  end_observation(ARGV[2], 'retracted', stamp.source)
end)
