-- Lists topics in the order of their ids, with their versions.
-- ARGV: a seq or '' for now; the bounds of the ids; how many to scan.
-- Returns: JSON of [the last id scanned or '' at the end, version...].
-- include: topics
-- flags: no-writes

local found, from, members = { '' }, ARGV[2], 0
for _ = 1, tonumber(ARGV[4]) do
  local member = redis.call('ZRANGEBYLEX', K.versions, from, ARGV[3], 'LIMIT', 0, 1)[1]
  found[1] = member and string.sub(member, 1, TOPIC_CHARS) or ''
  if not member then break end
  from = '(' .. found[1] .. '\255'
  local version = load_version(found[1], ARGV[1])
  if version then
    found[#found + 1] = version
    members = members + #version
    if members > 2000 then break end
  end
end
return cjson.encode(found)
