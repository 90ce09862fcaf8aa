-- The start of every sweep. ARGV[1] is when the board was created, ARGV[2] the log's first seq.
-- include: size

local FIRST = tonumber(ARGV[2])

-- A sweep needs no lease: what lies before the log's start stays there, and two sweeps agree.
local function require_horizon()
  if board().created ~= tonumber(ARGV[1])
    or (tonumber(redis.call('HGET', K.meta, 'first')) or 1) < FIRST then
    refuse('wrong_state', 'The board was deleted or restored during the sweep.')
  end
end
