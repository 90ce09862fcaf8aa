-- A board's one snapshot: a copy of its keys for an export to read, or a restore to fill.
-- After the declared keys, a script gets the board's keys and then their copies, in one order.
-- include: lease

local SNAPSHOT_MICROS = 120 * 1000000
local PARTS = (#KEYS - DECLARED) / 2

local function drop_snapshot()
  for part = 1, PARTS do redis.call('UNLINK', KEYS[DECLARED + PARTS + part]) end
  drop_lease('snapshot', '')
end

local function hold_snapshot(token)
  grant_lease('snapshot', '', { token = token, watched = true }, SNAPSHOT_MICROS)
end

local function need_snapshot(token)
  if not renew_lease('snapshot', '', token, SNAPSHOT_MICROS) then
    refuse('lease_lost', 'This export or restore was ended: by another of the same board, because '
      .. 'something was forgotten meanwhile, or after two idle minutes. Start it again.')
  end
end

local function need_empty_board(replace)
  if replace ~= '1' and (board().seq > 0 or board().bytes > 0) then
    refuse('wrong_state', 'The board is not empty, and a restore would replace all of it. '
      .. 'Restore to another board, or say so: --replace, or replace=True.')
  end
end
