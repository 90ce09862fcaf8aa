"""The English words that the rule "answer" knows."""

from functools import lru_cache

import snowballstemmer

_MAX_STEMMED_CHARS = 30


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


def _rows(text: str) -> list[list[str]]:
    return [row.split() for row in text.split(",")]


COPULAS = _words("is are was were be been being am")
AUXILIARIES = COPULAS | _words(
    "do does did has have had will would can could should shall may must"
)
PREPOSITIONS = _words("of in on at by to from for with as into onto during within through via than")
PRONOUNS = _words("i we you he she it they me us him her them my our your his its their there this")
QUESTION_WORDS = _words("who whom whose what which when where why how")
STOP_WORDS = (
    (AUXILIARIES - {"should", "may", "must"})
    | PREPOSITIONS
    | PRONOUNS
    | QUESTION_WORDS
    | _words("and or that these those so then also both such 's because since due")
)
NEGATIONS = _words("not no never neither nor none nothing nobody nowhere without non cannot")
DOUBTS = _words("""
    or either might may maybe perhaps possibly unclear unknown whether unlikely allegedly supposedly
    rumored rumoured disputed doubt doubtful hardly barely scarcely rarely seldom almost except
    excluding excluded unlike instead rather but however although though despite unless wrong
    wrongly false falsely untrue incorrect incorrectly mistaken mistakenly myth misconception denied
    denies refused failed fails formerly previously initially once if vs versus besides thought
    suspected assumed away absent missing lacks lacking unrelated regardless impossible unable
""")
"""A sentence with one of these may mention a value without giving it as the answer."""
CORRECTIONS = _words("actually wait correction oops mistake scratch")
QUALIFIERS = _words("""
    north south east west northern southern eastern western northeast northwest southeast southwest
    new old upper lower greater little near outside beyond former ex vice deputy assistant anti fake
    step half jr sr junior senior mrs before after until above below over under more less fewer
    least most up down twice double minus negative
""")
"""These change what the name or number beside them means."""

PLACES = _words("city town village state country province island region county kingdom")
DESCRIPTIONS = PLACES | _words("""
    actor actress singer songwriter author writer composer director artist character
    film movie song novel book series band group duo musician producer poet player scientist
""")
"""These may stand before a name, even if the question has them too."""

# Irregular forms, and words that a question and its answer use for one another.
_SAME_WORDS = """
    write wrote written writer author pen compose, sing sang sung singer perform vocalist record,
    play portray star actor actress voice,
    release premiere debut air publish, begin began begun start,
    win won winner, lose lost loser, make made, build built construct, buy bought purchase,
    sell sold, pay paid, spend spent, take took taken, give gave given, get got gotten, come came,
    go went gone, run ran, hold held, lead led leader, find found, become became, eat ate eaten,
    grow grew grown, rise rose risen, fall fell fallen, send sent, speak spoke spoken, say said,
    see saw seen, know knew known, mean meant, fight fought, break broke broken, drive drove driven,
    draw drew drawn, fly flew flown, leave left, meet met, teach taught, catch caught, keep kept,
    choose chose chosen, shoot shot, die died death, film movie, invent inventor, direct director,
    paint painter, create creator, own owner, big large, biggest largest, us usa, child children,
    man men, woman women, person people, foot feet
"""
_BASE = {word: row[0] for row in _rows(_SAME_WORDS) for word in row}


@lru_cache(maxsize=16_384)
def _cached_stem(word: str) -> str:
    # A stemmer holds state while it works, so threads cannot share one.
    stemmer = snowballstemmer.stemmer("english")
    stemmed = str(stemmer.stemWord(_BASE.get(word, word)))
    return _BASE_STEMS.get(stemmed, stemmed)


_BASE_STEMS: dict[str, str] = dict(
    zip(
        *map(snowballstemmer.stemmer("english").stemWords, (list(_BASE), list(_BASE.values()))),
        strict=True,
    )
)


def stem(word: str) -> str:
    return _cached_stem(word) if len(word) <= _MAX_STEMMED_CHARS else word


ASIDES = _words("""
    think believe believed likely probably definitely clearly certainly sure course therefore thus
    hence about approximately approx around roughly exactly ~ ≈ estimated called named titled known
    located situated found based considered credited attributed currently generally typically
    usually commonly traditionally primarily mainly officially widely originally specifically
    particularly consists refers means occurred happened held comes
""")
FILLERS = ASIDES | _words("""
    answer final correct total main primary various famous popular set takes place character role
    song series show film movie book novel city town state country year date number
""")
"""These frame an answer. Beside it, those that are no `ASIDES` are part of it: "primary key"."""
MAKING = _words("""
    created made developed produced provided designed founded established introduced invented
    discovered proposed formulated coined built written composed performed recorded led
    released conceived provides inventing creating discovering developing
""")
"""A question may use any of these for another."""

# In each row, the words before the bar are opposites of those after it.
_OPPOSITES = """
    rise increase grow gain up higher raise improve more profit surplus |
        fall decrease shrink drop decline down lower reduce cut loss lose worsen less fewer deficit,
    win beat victory | lose defeat, buy | sell, send sender | receive receiver, lend | borrow,
    import | export, begin open launch | end finish close shut stop, born birth | die,
    add | remove delete, first earliest | last latest second third,
    before earlier early ahead | after later late behind,
    above over | below under, max maximum most highest | min minimum least lowest fewest,
    biggest larger bigger | smallest smaller, longest longer tallest taller | shortest shorter,
    fast faster fastest | slow slower slowest, oldest older old | youngest younger newest newer new,
    best better good | worst worse bad, hot hottest warm | cold coldest cool, high | low,
    accept approve allow grant support | reject deny block refuse oppose veto forbid,
    pass succeed success | fail failure, enable | disable, include | exclude,
    enter join | exit leave,
    north northern | south southern, east eastern | west western, left | right, top | bottom,
    inside internal | outside external, input | output, read | write, upload | download,
    arrive arrival | depart departure, create build | destroy, hire | fire, earn save | spend owe,
    cause break | fix prevent, healthy | broken, man male father husband son brother king |
        woman female mother wife daughter sister queen,
    gross | net, cheaper cheapest | dearer expensive
"""


def _opposites() -> dict[str, frozenset[str]]:
    table: dict[str, frozenset[str]] = {}
    for row in _OPPOSITES.split(","):
        one, other = (frozenset(map(stem, side.split())) for side in row.split("|"))
        for side, opposite in ((one, other), (other, one)):
            for word in side:
                table[word] = table.get(word, frozenset()) | opposite
    return table


_OPPOSITE_STEMS = _opposites()
_NEGATING_PREFIXES = ("un", "in", "im", "il", "ir", "dis", "non", "de", "mis", "anti")


def opposites_of(word: str) -> frozenset[str]:
    """Stems. A word with a negating prefix lists the word without it, but not the reverse."""
    known = _OPPOSITE_STEMS.get(word, frozenset())
    if not word.startswith(_NEGATING_PREFIXES):
        return known
    bases = (word.removeprefix(prefix) for prefix in _NEGATING_PREFIXES)
    return known | {base for base in bases if base != word and len(base) > 3}
