-- Records a board's changes during an export or the end of a restore. It is part of every script.
-- `journal` in `meta` is 'export' or 'restore' meanwhile. A field of the key `journal` is
-- "<key's name>\n<field or member>". For an export it holds what was there before the first change:
-- "=<value or score>", or "-" for nothing. So an export needs no copy of the board.

local real_redis, redis = redis, redis

local function start_journal(mode)
  local call, journal, name_at = real_redis.call, K.journal, #K.meta - #'meta' + 1
  local restore_keeps = { runs = true, suppressions = true, once_marks = true, paces = true }

  local function save(key, field, read)
    local name = string.sub(key, name_at)
    local entry = name .. '\n' .. field
    if mode == 'restore' then
      if restore_keeps[name] then call('HSET', journal, entry, '') end
    elseif key ~= journal and name ~= 'replies' and call('HEXISTS', journal, entry) == 0 then
      local old = call(read, key, field)
      call('HSET', journal, entry, old and '=' .. old or '-')
    end
  end

  local function saving(read, first, step)
    return function(key, arguments)
      for i = first, step and #arguments or first, step or 1 do save(key, arguments[i], read) end
    end
  end
  local save_members = saving('ZSCORE', 1, 1)

  -- A stream only grows meanwhile, and lists are saved whole at the start. A test keeps this whole.
  local before = {
    HSET = saving('HGET', 1, 2), HDEL = saving('HGET', 1, 1),
    HSETNX = saving('HGET', 1), HINCRBY = saving('HGET', 1), HINCRBYFLOAT = saving('HGET', 1),
    ZADD = saving('ZSCORE', 2, 2), ZINCRBY = saving('ZSCORE', 2), ZREM = save_members,
    ZPOPMIN = function(key, count)
      save_members(key, call('ZRANGE', key, 0, (count[1] or 1) - 1))
    end,
    ZREMRANGEBYLEX = function(key, range)
      save_members(key, call('ZRANGEBYLEX', key, unpack(range)))
    end,
    ZREMRANGEBYSCORE = function(key, range)
      save_members(key, call('ZRANGEBYSCORE', key, unpack(range)))
    end,
    ZREMRANGEBYRANK = function(key, range) save_members(key, call('ZRANGE', key, unpack(range))) end,
  }
  redis = { pcall = real_redis.pcall, sha1hex = real_redis.sha1hex,
    error_reply = real_redis.error_reply }
  function redis.call(command, ...)
    if before[command] then before[command]((...), { select(2, ...) }) end
    return call(command, ...)
  end
end

local function stop_journal()
  redis = real_redis
end
