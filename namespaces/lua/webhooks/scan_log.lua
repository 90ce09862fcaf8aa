-- Finds the entries of some types in one page of the log.
-- ARGV: the seq to start after; the types.
-- Returns: the oldest seq in the log; its head; the seq and time of the page's last entry; then
--   those of each entry that was found.
-- include: log_reader
-- flags: no-writes

local PAGE_ENTRIES = 500
local after, wanted = tonumber(ARGV[1]), {}
for i = 2, #ARGV do wanted[ARGV[i]] = true end

local function position(item)
  return { tonumber(string.sub(item[1], 1, -3)), entry_time(item) }
end

local items = redis.call('XRANGE', K.log, int(after + 1), '+', 'COUNT', PAGE_ENTRIES)
local result = { first_seq(), board().seq, #items > 0 and position(items[#items]) or { after, 0 } }
for _, item in ipairs(items) do
  if wanted[string.match(item[2][2], '^%["([^"]*)')] then result[#result + 1] = position(item) end
end
return result
