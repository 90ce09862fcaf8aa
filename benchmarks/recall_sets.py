"""Makes synthetic sets for `recall.py`: chains of three and four hops, and a long conversation.

    python -m benchmarks.recall_sets FOLDER

They are made from templates, so they show that a mechanism works, not how well it does on text
that people wrote.
"""

import json
import random
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

SYLLABLES = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]

# For each kind of thing: what it is, how it names the next thing, and how a question asks for that.
LEVELS = [
    ("film", "It was directed by {}.", "the director of {}"),
    ("filmmaker", "She studied at {}.", "the school where {} studied"),
    ("school", "Its campus is in {}.", "the town with the campus of {}"),
    ("town", "It lies on the banks of {}.", "the river by {}"),
    ("river", "", ""),
]
PASTIMES = (
    "pottery chess rowing baking climbing birdwatching knitting fencing gardening archery salsa "
    "painting surfing karate astronomy woodwork cycling poetry camping photography"
)
EXCHANGES = [
    ("Who teaches your {} class?", "That would be {}, who is so patient.", "Who teaches {} {}?"),
    ("Where do you go for {}?", "Mostly out near {}, it is lovely.", "Where does {} go for {}?"),
    ("What did you buy for {}?", "A used {}, and it was cheap.", "What has {} bought for {}?"),
]
SMALL_TALK = [
    "That sounds great!",
    "I have been thinking about {} too.",
    "My cousin is really into {}.",
    "Work has been busy, but I am fine.",
    "Wow, {} must be fun.",
]


def word(rng):
    return "".join(rng.choices(SYLLABLES, k=3))


def name(rng):
    return f"{word(rng).title()} {word(rng).title()}"


def chains(each=200, questions=100, seed=0, titles=True):
    """Questions name only the first thing of a chain; each thing also names a distractor."""
    rng = random.Random(seed)
    things = [[name(rng) for _ in range(each)] for _ in LEVELS]
    memories, next_of = [], {}
    for level, (kind, link, _) in enumerate(LEVELS):
        for thing in things[level]:
            sentences = [f"{thing} is a {kind} that dates from {rng.randrange(1800, 2000)}."]
            if link:
                next_of[thing] = rng.choice(things[level + 1])
                sentences.append(link.format(next_of[thing]))
            distractor = rng.choice(rng.choice(things))
            sentences.insert(
                rng.randint(1, 2), f"A newspaper once compared this with {distractor}."
            )
            memories.append({"key": thing, "text": " ".join(sentences)})
            if titles:
                memories[-1]["title"] = thing
    queries = []
    for number in range(questions):
        hops = 3 + number % 2
        start = rng.randrange(len(LEVELS) - hops + 1)
        chain = [rng.choice(things[start])]
        phrase = chain[0]
        for _, _, template in LEVELS[start : start + hops - 1]:
            phrase = template.format(phrase)
            chain.append(next_of[chain[-1]])
        queries.append({"query": f"How old is {phrase}?", "relevant": chain})
    rng.shuffle(memories)
    return memories, queries


def conversation(sessions=30, seed=0):
    """Each answer is in a turn that shares no word with the question about it."""
    rng = random.Random(seed)
    speakers, pastimes = ("Noor", "Felix"), PASTIMES.split()
    topics = [(s, p, e) for s in (0, 1) for p in pastimes for e in EXCHANGES]
    rng.shuffle(topics)
    memories, queries = [], []
    for session in range(sessions):
        day = datetime(2024, 1, 8, 12, tzinfo=UTC) + timedelta(days=12 * session)
        turns = []
        for _ in range(3):
            for _ in range(rng.randint(3, 6)):
                turns.append((len(turns) % 2, rng.choice(SMALL_TALK).format(rng.choice(pastimes))))
            who, pastime, (asked, answer, question) = topics.pop()
            turns += [(1 - who, asked.format(pastime)), (who, answer.format(word(rng).title()))]
            query = question.format(speakers[who], pastime)
            queries.append({"query": query, "relevant": [f"{session}:{len(turns) - 1}"]})
        turns.append((0, f"I cooked {word(rng)} stew for dinner."))
        query = f"What did Noor cook on {day.day} {day:%B}, {day.year}?"
        queries.append({"query": query, "relevant": [f"{session}:{len(turns) - 1}"]})
        memories += [
            {
                "key": f"{session}:{number}",
                "text": f"{speakers[who]}: {text}",
                "thread": f"session-{session}",
                "observed_at": day.isoformat(),
            }
            for number, (who, text) in enumerate(turns)
        ]
    return memories, queries


def main(folder):
    sets = {"chains": chains(), "untitled": chains(titles=False), "conversation": conversation()}
    for label, parts in sets.items():
        (folder / label).mkdir(parents=True, exist_ok=True)
        for file, rows in zip(("memories.jsonl", "queries.jsonl"), parts, strict=True):
            (folder / label / file).write_text("".join(json.dumps(row) + "\n" for row in rows))


if __name__ == "__main__":
    main(Path(sys.argv[1])) if len(sys.argv) == 2 else sys.exit(__doc__)
