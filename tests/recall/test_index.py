import random
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np
import pytest

from benchmarks import recall_sets
from blackboard.recall import dates
from blackboard.recall.entry import HopLink, IndexEntry, Query
from blackboard.recall.feedback import FeedbackVote, digest
from blackboard.recall.index import Index
from blackboard.recall.vectors import pack


def index_of(*entries):
    index = Index()
    for entry in entries:
        index.add(entry)
    return index


def ids(index, text, **options):
    return [match.id for match in index.search(Query(text, **options))]


def entries_of(memories):
    for seq, memory in enumerate(memories):
        when = memory.get("observed_at")
        yield IndexEntry(
            memory["key"],
            memory["text"],
            memory.get("title"),
            thread=memory.get("thread"),
            observed_at=when and datetime.fromisoformat(when).timestamp(),
            seq=seq,
        )


def recall_at_5(memories, queries, mode):
    index = index_of(*entries_of(memories))
    found = [set(ids(index, q["query"], k=5, mode=mode)) & set(q["relevant"]) for q in queries]
    return np.mean([len(hit) / len(q["relevant"]) for hit, q in zip(found, queries, strict=True)])


FILM = IndexEntry("film", "Salt Harbour is a film directed by Ines Okafor.", "Salt Harbour")
PERSON = IndexEntry("person", "She trained at Velden Academy.", "Ines Okafor")
SCHOOL = IndexEntry("school", "It opened in 1911.", "Velden Academy")
QUESTION = "How old is the school of the director of Salt Harbour?"


@pytest.mark.parametrize("mode", ["auto", "graph"])
def test_a_hit_that_shares_no_word_with_the_query_shows_its_path(mode):
    matches = index_of(SCHOOL, FILM, PERSON).search(Query(QUESTION, mode=mode))
    assert [(match.id, match.path) for match in matches] == [
        ("film", ()),
        ("person", (HopLink("film", "Ines Okafor"),)),
        ("school", (HopLink("film", "Ines Okafor"), HopLink("person", "Velden Academy"))),
    ]


def test_text_mode_does_not_hop():
    assert ids(index_of(SCHOOL, FILM, PERSON), QUESTION, mode="text") == ["film"]


def test_a_path_names_the_relation_that_it_follows():
    index = index_of(
        IndexEntry(
            "a", "checkout needs the ledger", relations=(("checkout", "depends_on", "ledger"),)
        ),
        IndexEntry("b", "rebuilt nightly", relations=(("ledger", "runs_on", "rack nine"),)),
        IndexEntry("c", "loses power in storms", entities=("Rack Nine",), kind="episodic"),
    )
    (match,) = index.search(Query("what does checkout depend on?", mode="graph", kind="episodic"))
    assert match.path == (
        HopLink("a", "ledger", "depends_on"),
        HopLink("b", "rack nine", "runs_on"),
    )


def test_an_unreadable_entry_gives_no_hit_no_path_and_no_change_of_score():
    query = Query(QUESTION, may_read=lambda namespace: namespace != "private/a")
    hidden = index_of(FILM, replace(PERSON, namespace="private/a"), SCHOOL).search(query)
    assert hidden == index_of(FILM, SCHOOL).search(query)
    assert [match.id for match in hidden] == ["film"]


@pytest.mark.parametrize("titles", [True, False])
def test_chains_of_three_and_four_hops_are_followed(titles):
    dataset = recall_sets.chains(each=100, questions=40, seed=1, titles=titles)
    assert recall_at_5(*dataset, "auto") >= 0.75
    assert recall_at_5(*dataset, "text") < 0.4


def test_a_turn_is_found_by_its_neighbours_speaker_and_date():
    dataset = recall_sets.conversation(seed=1)
    assert recall_at_5(*dataset, "auto") >= 0.95
    assert recall_at_5(*dataset, "text") < 0.4


def test_an_index_after_many_changes_ranks_like_a_fresh_one():
    rng = random.Random(5)
    (facts, fact_queries), (turns, turn_queries) = (
        recall_sets.chains(15, 10),
        recall_sets.conversation(4),
    )
    entries = list(entries_of(facts + turns))
    index, current = Index(), {}
    for _ in range(800):
        entry = rng.choice(entries)
        if rng.random() < 0.35:
            index.remove(entry.id)
            current.pop(entry.id, None)
        else:
            index.add(entry)
            current[entry.id] = entry
    fresh = index_of(*current.values())
    for question in fact_queries + turn_queries:
        query = Query(question["query"], k=3)
        expected = [match.score for match in fresh.search(query)]
        assert [match.score for match in index.search(query)] == pytest.approx(expected, abs=1e-4)


def test_a_replaced_entry_is_found_only_at_an_earlier_moment():
    index = index_of(IndexEntry("old", "port is 80", seq=1, time=10))
    index.add(IndexEntry("new", "port is 443", seq=5, time=50))
    index.retire("old", 5)
    assert ids(index, "port") == ids(index, "port", at_seq=5) == ["new"]
    assert ids(index, "port", at_seq=4) == ["old"]
    assert ids(index, "port", at_seq=0) == []


def test_an_expired_entry_is_not_found():
    index = index_of(IndexEntry("a", "port is 80", expires_at=100))
    assert (ids(index, "port", now=99), ids(index, "port", now=100)) == (["a"], [])


@pytest.mark.parametrize(
    ("text", "query"),
    [
        ("Zürich's café", "zurich CAFE"),
        ("数据库连接超时", "连接超时"),
        ("डेटाबेस धीमा है", "धीमा"),
        ("pool of payments_db is full", "payments-db"),
        ("\x1b[31mfailed\x1b[0m", "failed"),
        ("she bought it", "did she buy?"),
    ],
)
def test_words_match_across_spellings_and_scripts(text, query):
    assert ids(index_of(IndexEntry("a", text), IndexEntry("b", "other")), query) == ["a"]


@pytest.mark.parametrize(
    "odd", ["", "the", "?!", "_", "__ __", "\0", "😀", "A " * 5000, "2024-19-39"]
)
@pytest.mark.parametrize("mode", ["auto", "text", "vector", "graph"])
def test_unusual_text_can_be_added_searched_and_removed(odd, mode):
    index = index_of(FILM, IndexEntry("odd", odd, odd, entities=(odd,), thread=odd, observed_at=0))
    index.add(IndexEntry("plain", odd))
    assert "film" not in ids(index, odd, mode=mode)
    index.remove("odd")
    index.remove("plain")
    assert ids(index, "harbour") == ["film"]


def test_a_large_index_finds_the_nearest_vectors():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(12_000, 96)).astype(np.float32)
    index = Index()
    for number, vector in enumerate(vectors):
        index.add(IndexEntry(str(number), ""), pack(vector))
    for number in range(0, 12_000, 500):
        near = vectors[number] + rng.normal(size=96).astype(np.float32)
        assert ids(index, "", vector=near / np.linalg.norm(near), mode="vector")[0] == str(number)


def test_a_vote_counts_only_for_similar_queries():
    index = index_of(
        IndexEntry("a", "restart the cache"), IndexEntry("b", "restart the cache slowly")
    )
    assert ids(index, "restart cache") == ["a", "b"]
    index.set_votes("a", [FeedbackVote(False, digest("restart cache"))])
    assert ids(index, "how to restart the cache") == ["b", "a"]
    assert ids(index, "cache size limits") == ["a", "b"]


@pytest.mark.parametrize(
    ("query", "matches"),
    [
        ("on 8 May, 2023", True),
        ("on May 8th", True),
        ("in May 2023", True),
        ("in may", True),
        ("2023-05-08", True),
        ("in 2023", True),
        ("2023年5月8日に", True),
        ("2023年5月9日に", False),
        ("in May 2022", False),
        ("on 9 May 2023", False),
        ("what may happen", False),
    ],
)
def test_dates_are_read_as_people_write_them(query, matches):
    day = np.array([int(datetime(2023, 5, 8, tzinfo=UTC).timestamp()) // 86400])
    assert dates.closeness(dates.spans(dates.periods(query), day), day)[0] == matches


@pytest.mark.parametrize("mode", ["auto", "text"])
@pytest.mark.parametrize(
    ("query", "wanted", "other"),
    [
        ("茶", "他最喜欢喝绿茶", "他最喜欢喝咖啡"),
        ("绿茶", "他最喜欢喝绿茶", "茶是绿的"),
        ("猫", "私は黒猫を飼っています", "私は犬を飼っています"),
        ("データベース", "ﾃﾞｰﾀﾍﾞｰｽが落ちた", "サーバーが落ちた"),
        ("차", "그는 녹차를 좋아한다", "그는 커피를 좋아한다"),
        ("التقرير", "كَتَبَ التَّقْرِيرَ أَمْسِ", "كتب الرسالة"),
        ("تقرير", "وصلت الرسالة والتقـــرير", "وصلت الرسالة"),
        ("احمد ٤٢", "أحمد في الغرفة 42", "أحمد هنا"),
        ("שלום", "אמר שָׁלוֹם", "אמר תודה"),
        ("get user by id", "Call getUserById to load one", "The user can get an id"),
        ("get_user_by_id", "Call getUserById to load one", "Call getUserByEmail"),
        ("http server", "Subclass HTTPServer", "Subclass Handler"),
        ("GitHub", "It is on github", "It is on disk"),
        (
            "ERR_CONN_RESET",
            "The proxy logs ERR_CONN_RESET when the pool is drained",
            "err conn reset",
        ),
    ],
)
def test_words_are_found_in_any_script_and_inside_names(query, wanted, other, mode):
    index = index_of(IndexEntry("other", other), IndexEntry("wanted", wanted))
    assert ids(index, query, mode=mode)[0] == "wanted"


NOW = datetime(2026, 3, 18, 12, tzinfo=UTC).timestamp()  # A Wednesday.


def aged(id, text, days):
    return IndexEntry(id, text, observed_at=NOW - days * 86400)


@pytest.mark.parametrize(
    ("when", "first", "last"),
    [
        ("today", 0, 0),
        ("yesterday", 1, 1),
        ("昨日", 1, 1),
        ("the day before yesterday", 2, 2),
        ("three days ago", 3, 3),
        ("last Friday", 5, 5),
        ("last weekend", 3, 4),
        ("last week", 3, 9),
        ("in the past 2 days", 0, 2),
        ("last month", 18, 45),
    ],
)
def test_a_relative_date_finds_its_days_and_not_old_uses_of_the_word(when, first, last):
    index = index_of(
        aged("-1", f"We deployed {when}", 200),
        *(aged(str(days), "We deployed the service", days) for days in range(60)),
    )
    found = ids(index, f"What did we deploy {when}?", now=NOW, k=last - first + 1)
    assert sorted(map(int, found)) == list(range(first, last + 1))


def test_a_date_alone_finds_what_happened_then_and_a_title_is_no_date():
    index = index_of(aged("lunch", "Lunch with Bo", 1), aged("song", "Yesterday is a song", 90))
    assert ids(index, "What happened yesterday?", now=NOW) == ["lunch"]
    assert ids(index, "Who wrote Yesterday?", now=NOW) == ["song"]


def test_a_newer_fact_comes_before_the_one_that_it_replaces():
    index = index_of(
        aged("old", "She lives in Oslo", 700),
        aged("new", "She lives in a small flat near the river in Lisbon", 2),
        aged("other", "She bought a bicycle", 1),
        aged("port", "The port is 80", 3),
        aged("newer port", "The port is 443", 2.999),
    )
    assert ids(index, "Where does she live now?", now=NOW) == ["new", "old"]
    assert ids(index, "Where did she live before?", now=NOW) == ["old", "new"]
    index.add(aged("home", "Ann lives in Oslo", 700))
    index.add(aged("cat", "A cat followed Ann", 1))
    found = ids(index, "Where does Ann live now?", now=NOW)
    assert found.index("home") < found.index("cat")
    assert ids(index, "Which port?", now=NOW) == ["newer port", "port"]
