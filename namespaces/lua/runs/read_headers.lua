-- Reads runs' headers, with their privacy.
-- ARGV: their keys.
-- Returns: each header as JSON, or nil.
-- include: run_privacy
-- flags: no-writes

local headers = call_chunked('HMGET', K.runs, ARGV)
for i, stored in ipairs(headers) do
  if stored and not string.find(stored, '"owner":"', 1, true) then
    headers[i] = cjson.encode(with_privacy(cjson.decode(stored)))
  end
end
return headers
