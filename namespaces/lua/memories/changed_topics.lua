-- The log's entries that change what recall knows of a topic. It skips the rest unread.
-- ARGV: the seq to read after, how many entries to look at, and most bytes.
-- Returns: the last seq looked at, the oldest seq, erasures, how many entries are wanted, and the
--   first of them that fit.
-- include: log_reading revisions
-- flags: no-writes

local WANTED = { finding = true, conflict = true, ruling = true, topic = true }
local last, wanted = tonumber(ARGV[1]), {}
local items = redis.call('XRANGE', K.log, int(last + 1), '+', 'COUNT', ARGV[2])
for _, item in ipairs(items) do
  local family, change = string.match(item[2][2], '^%["(%w+)%.(%w+)')
  if WANTED[family] or family == 'observation' and change ~= 'added' then
    wanted[#wanted + 1] = item
  end
end
if #items > 0 then last = tonumber(string.match(items[#items][1], '^%d+')) end
return {
  last, first_seq(), revision('erasures'), #wanted, with_observations(wanted, tonumber(ARGV[3])),
}
