-- Reads the log entries that change a topic in the search index. The others are not decoded.
-- ARGV: the seq to read after, max entries to scan, max bytes.
-- Returns: the last seq scanned, the oldest seq, erasures, the number of matching entries, and as
--   many of them as fit.
-- include: log_reader revisions
-- flags: no-writes

local WANTED = { finding = true, conflict = true, ruling = true, topic = true, alias = true }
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
  last, first_seq(), revision('erasures'), #wanted, encode_entries(wanted, tonumber(ARGV[3])),
}
