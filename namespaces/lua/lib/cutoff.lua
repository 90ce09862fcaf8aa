-- Shared by retention scripts. Their first two arguments are "the cutoff": when the board was
-- created, and the log's first seq.
-- include: size

local FIRST_SEQ = tonumber(ARGV[2])

-- A sweep needs no lease: the log's start never moves back, so two sweeps delete the same things.
local function check_cutoff()
  if board().created ~= tonumber(ARGV[1])
    or (tonumber(redis.call('HGET', K.meta, 'first')) or 1) < FIRST_SEQ then
    raise('wrong_state', 'The board was deleted or restored during the sweep.')
  end
end
