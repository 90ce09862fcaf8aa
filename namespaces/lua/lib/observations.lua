-- Retracting or expiring an observation. Its record stays, for history.
-- keys: observations observation_ends
-- include: log timers premises

-- `how` is 'retracted' or 'expired'. Does nothing if the observation has ended or was erased.
local function end_observation(seq, how, source)
  if redis.call('HEXISTS', K.observations, seq) == 0
    or redis.call('HEXISTS', K.observation_ends, seq) == 1 then
    return
  end
  append_event('observation.' .. how, { observation = tonumber(seq), source = source })
  redis.call('HSET', K.observation_ends, seq, how .. ' ' .. int(board().seq))
  clear_timer('observation', seq)
  unindex_premises(seq)
end
