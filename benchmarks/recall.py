"""Recall@5 through a real server, beside BM25 and LangGraph's store with the same model.

    python -m benchmarks.recall FOLDER [--model NAME]

FOLDER holds `memories.jsonl` (keywords for `remember`) and `queries.jsonl` (`query`, and the
`relevant` keys), or has such folders in it. Recall@5 is the mean share of a query's keys among its
first five hits.
"""

import argparse
import json
import sys
from pathlib import Path
from statistics import mean

import anyio
import bm25s
import snowballstemmer
from langgraph.store.memory import InMemoryStore

sys.path.insert(0, str(Path(__file__).parents[1]))  # So that it also runs as a script.

from benchmarks.common import fresh_daemon
from blackboard.recall.embedders import DEFAULT_MODEL, open_embedder

K = 5


def rows(file):
    return [json.loads(line) for line in file.read_text("utf-8-sig").split("\n") if line.strip()]


def passage(memory):
    return "\n".join(filter(None, (memory.get("title"), memory["text"])))


def by_bm25(memories, queries):
    def tokenize(texts):
        stemmer = snowballstemmer.stemmer("english")
        return bm25s.tokenize(texts, stopwords="en", stemmer=stemmer, show_progress=False)

    index = bm25s.BM25(k1=1.2, b=0.75)
    index.index(tokenize(list(map(passage, memories))), show_progress=False)
    found, _ = index.retrieve(tokenize(queries), k=min(K, len(memories)), show_progress=False)
    return [[memories[number]["key"] for number in numbers] for numbers in found]


def by_langgraph(memories, queries, embedder):
    index = {
        "embed": lambda texts: embedder.embed(texts).tolist(),
        "dims": embedder.embed(["size"]).shape[1],
        "fields": ["text"],
    }
    store = InMemoryStore(index=index)
    for memory in memories:
        store.put(("set",), memory["key"], {"text": passage(memory)})
    return [[hit.key for hit in store.search(("set",), query=q, limit=K)] for q in queries]


async def by_server(memories, queries, model):
    with fresh_daemon(env={"BLACKBOARD_EMBEDDINGS": model}) as daemon:
        async with daemon.connect("recall", "reader") as board:
            await board.remember_many(memories)
            while (status := await board.memory_status()).unembedded:
                await anyio.sleep(0.5)
            if status.model is None and model != "none":
                sys.exit(status.note)
            return [[hit.key for hit in await board.recall(q, k=K)] for q in queries]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", default=DEFAULT_MODEL)
    options = parser.parse_args()
    sets = sorted(file.parent for file in options.folder.rglob("queries.jsonl"))
    if not sets:
        sys.exit(f"There is no queries.jsonl in or under {options.folder}.")
    embedder = open_embedder(options.model)
    print("| Set | Memories | Queries | BM25 | LangGraph's store | No model | Blackboard |")
    print("|---|---|---|---|---|---|---|")
    for folder in sets:
        memories, asked = rows(folder / "memories.jsonl"), rows(folder / "queries.jsonl")
        queries, relevant = [q["query"] for q in asked], [set(q["relevant"]) for q in asked]
        cells = [folder.name, f"{len(memories):,}", str(len(queries))]
        for found in (
            by_bm25(memories, queries),
            by_langgraph(memories, queries, embedder),
            anyio.run(by_server, memories, queries, "none"),
            anyio.run(by_server, memories, queries, options.model),
        ):
            shares = [len(r.intersection(f)) / len(r) for r, f in zip(relevant, found, strict=True)]
            cells.append(f"{100 * mean(shares):.1f}")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
