# ruff: noqa: E402
import copy
import zlib
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from tests.integrations.needs import needs

needs("crewai", how="it needs an environment of its own, with the extra crewai")

from crewai.llms.base_llm import BaseLLM
from crewai.memory import Memory
from crewai.memory.storage.backend import EmbeddingDimensionMismatchError, StorageBackend
from crewai.memory.storage.lancedb_storage import LanceDBStorage
from crewai.memory.types import MemoryRecord

from blackboard.integrations.crewai import BlackboardStorage
from tests.docs import pages, test_examples
from tests.waits import listed

FACTS = {
    "The billing database is Postgres": ("/infra/db", ["storage"]),
    "Deploys happen on Tuesday mornings": ("/infra", ["process"]),
    "Ann prefers short weekly reports": ("/people", ["process", "style"]),
}


class NoModel(BaseLLM):
    def call(self, *arguments, **keywords):
        pytest.fail("Every field was given, so CrewAI has nothing to ask a model.")


def embed(texts):
    vectors = np.zeros((len(texts), 64))
    for row, text in zip(vectors, texts, strict=True):
        for word in text.lower().split():
            row[zlib.crc32(word.encode()) % 64] += 1
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).tolist()


def filled(storage):
    memory = Memory(storage=storage, embedder=embed, llm=NoModel(model="none"))
    for text, (scope, categories) in FACTS.items():
        memory.remember(text, scope=scope, categories=categories, importance=0.5, metadata={"n": 1})
    return memory


@pytest.fixture
def storage(agent_options):
    with BlackboardStorage(**agent_options, name="crew") as storage:
        yield storage


async def test_crewais_memory_behaves_as_on_its_own_storage(storage, tmp_path):
    def scenario(memory):
        def recalled(query, **options):
            found = memory.recall(query, depth="shallow", **options)
            return [(match.record.content, round(match.score, 3)) for match in found]

        results = [
            recalled("billing database"),
            recalled("weekly deploys", scope="/infra", limit=1),
        ]
        results += [recalled("reports", categories=["style"]), memory.list_categories()]
        results += [memory.list_scopes("/"), memory.list_scopes("/infra"), memory.tree()]
        newest = memory.list_records()[0]
        memory.update(newest.id, content="Ann prefers daily calls")
        results += [recalled("daily calls", limit=1), memory.forget(categories=["storage"])]
        return [*results, [record.content for record in memory.list_records()]]

    assert isinstance(storage, StorageBackend)
    ours = scenario(filled(storage))
    assert ours[0][0][0] == "The billing database is Postgres"
    assert ours == scenario(filled(LanceDBStorage(path=tmp_path / "lance")))


async def test_another_process_sees_saves_and_what_an_operator_forgets(
    storage, agent_options, board
):
    with BlackboardStorage(**agent_options, name="crew") as other:
        assert other.count() == 0
        filled(storage).close()
        assert other.count() == 3
        await board.forget(key=other.list_records("/people")[0].id)
        assert (other.count(), storage.count(), copy.deepcopy(other).count()) == (2, 2, 2)
        await board.delete()
        assert other.count() == 0


async def test_a_record_is_returned_unchanged(storage):
    records = [
        MemoryRecord(content="a\0😀", metadata={"n": 2**64}, embedding=[0.5, -2], private=True),
        MemoryRecord(content=" ", source="ann"),
    ]
    await storage.asave(records)
    assert [storage.get_record(record.id) for record in records] == records
    assert await storage.asearch([0.5, -2], min_score=0.9) == [(records[0], 1.0)]
    with pytest.raises(EmbeddingDimensionMismatchError):
        storage.save([MemoryRecord(content="x", embedding=[1, 2, 3])])
    with pytest.raises(EmbeddingDimensionMismatchError):
        storage.search([1.0])


async def test_delete_erases_only_what_matches_every_filter(storage, board):
    now = datetime.now(UTC)
    old = now.replace(tzinfo=None) - timedelta(days=9)
    scopes = ["/", "/team", "/team/a", "/team-b"]
    storage.save([MemoryRecord(id=s, content="x", scope=s, created_at=old) for s in scopes])
    storage.save([MemoryRecord(id="new", content="x", scope="/team")])
    assert storage.delete(record_ids=[]) == storage.delete("/team", record_ids=["/team-b"]) == 0
    assert await storage.adelete("/team", older_than=now - timedelta(days=1)) == 2
    assert {record.id for record in storage.list_records()} == {"/", "/team-b", "new"}
    storage.reset()
    assert await listed(board.memories(history=True)) == []


def test_its_page_runs(start_daemon, tmp_path):
    """The test of all pages runs where CrewAI is not installed."""
    page = pages.ROOT / "docs/integrations/crewai.md"
    test_examples.test_the_code_of_a_page_runs(page, start_daemon, tmp_path)
