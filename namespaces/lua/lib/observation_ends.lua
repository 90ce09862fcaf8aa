-- Ending an observation. Its record stays, for history.
-- keys: observations observation_ends
-- include: log timers

-- `how` is 'retracted' or 'expired'. Does nothing if it has ended or was erased.
local function end_observation(seq, how, source)
  if redis.call('HEXISTS', K.observations, seq) == 0
    or redis.call('HEXISTS', K.observation_ends, seq) == 1 then
    return
  end
  local at = append('observation.' .. how, { observation = tonumber(seq), source = source })
  redis.call('HSET', K.observation_ends, seq, how .. ' ' .. int(at))
  clear_timer('observation', seq)
end
