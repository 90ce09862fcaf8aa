-- Reads all aliases, unless the caller has them.
-- ARGV: the revision that the caller has.
-- Returns: the revision, and the records if it is another.
-- include: names
-- flags: no-writes

local current = int(revision('aliases'))
return { current, current ~= ARGV[1] and redis.call('HVALS', K.aliases) or {} }
