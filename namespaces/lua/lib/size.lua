-- The running estimate of what a board takes in Redis.

-- What a record takes beside its text. The scripts that add and erase it must agree.
local OBSERVATION_BYTES, DIRECTIVE_BYTES, CLAIM_BYTES = 600, 300, 300

local charged = false

-- Counts `bytes` more, or fewer if it is negative.
local function charge(bytes)
  local header = board()
  if not charged then
    charged = true
    at_end(function() redis.call('HSET', K.meta, 'bytes', int(header.bytes)) end)
  end
  header.bytes = math.max(0, header.bytes + bytes)
end

-- Refuses unless `bytes` more fit under the stamp's limit.
local function need_room(stamp, bytes)
  if board().bytes + bytes > stamp.room then
    refuse('limit_exceeded', 'The board is full: it holds about ' .. int(board().bytes)
      .. ' bytes, and the limit is ' .. int(stamp.room) .. '. Forget or delete what is not needed,'
      .. " or raise limits.board_bytes in the server's config file.", { limit = 'board_bytes' })
  end
end
