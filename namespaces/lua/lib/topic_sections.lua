-- The indexes of topics by section. stores/topic_sections.py describes them.
-- keys: topic_changes topic_subjects
-- include: size

local CHANGES_PER_SECTION, WITHDRAWN_SECTION, SECTION_MEMBER_BYTES = 2 ^ 48, 4, 140

local function section_at(score)
  return score and math.floor(tonumber(score) / CHANGES_PER_SECTION)
end

local function subject_member(section, subject, topic)
  return section .. subject .. '\0' .. topic
end

local function drop_subject_member(section, subject, topic)
  local removed = redis.call('ZREM', K.topic_subjects, subject_member(section, subject, topic))
  add_bytes(-removed * (#subject + SECTION_MEMBER_BYTES))
end

-- Erases the subject's name. The controller lists it again if the topic still has findings.
local function unlist_subject(topic, subject)
  local section = section_at(redis.call('ZSCORE', K.topic_changes, topic))
  if not section then return end
  drop_subject_member(section, subject, topic)
  local shift = (WITHDRAWN_SECTION - section) * CHANGES_PER_SECTION
  redis.call('ZINCRBY', K.topic_changes, int(shift), topic)
end

local function unlist_topic(topic)
  add_bytes(-redis.call('ZREM', K.topic_changes, topic) * SECTION_MEMBER_BYTES)
end

-- Records that commit `number` changed these topics. A row is [topic id, section, subject].
local function list_topics(rows, number)
  local ids, changes, added, scores, bytes = {}, {}, {}, {}, 0
  for index, row in ipairs(rows) do ids[index] = row[1] end
  for section = 0, WITHDRAWN_SECTION do
    scores[section] = int(section * CHANGES_PER_SECTION + number)
  end
  for index, score in ipairs(call_chunked('ZMSCORE', K.topic_changes, ids)) do
    local topic, section, subject = unpack(rows[index])
    local old = section_at(score)
    if not old then bytes = bytes + SECTION_MEMBER_BYTES end
    if old and old ~= section then drop_subject_member(old, subject, topic) end
    if old ~= section and section ~= WITHDRAWN_SECTION and subject ~= '' then
      added[#added + 1] = '0'
      added[#added + 1] = subject_member(section, subject, topic)
      bytes = bytes + #subject + SECTION_MEMBER_BYTES
    end
    changes[2 * index - 1], changes[2 * index] = scores[section], topic
  end
  call_chunked('ZADD', K.topic_changes, changes)
  call_chunked('ZADD', K.topic_subjects, added)
  if bytes > 0 then add_bytes(bytes) end
end
