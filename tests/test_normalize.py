from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from blackboard import InvalidInput, normalize
from blackboard.normalize import address, domain, email, url


@pytest.mark.parametrize(
    ("function", "text", "normal"),
    [
        (email, "Ann@Example.com ", "ann@example.com"),
        (email, '"Lee, Ann" <Ann@Example.com.>', "ann@example.com"),
        (email, "\ufeffMAILTO:ann%2Bx@example.com?subject=hi", "ann+x@example.com"),
        (email, "O'Neil@Bücher.example\u00a0", "o'neil@xn--bcher-kva.example"),
        (domain, "https://www.example.com/?utm_source=x", "example.com"),
        (domain, "WWW.Example.com:8080/a@b", "example.com"),
        (domain, "Ann <ann@shop.example.com>", "shop.example.com"),
        (domain, "www.gov.uk", "www.gov.uk"),
        (domain, "http://[2001:DB8:0::1]/", "2001:db8::1"),
        (url, "https://www.example.com/?utm_source=x", "https://example.com"),
        (url, "example.com", "https://example.com"),
        (
            url,
            "HTTP://u:p@Example.com:80/A/./b/../%7ec/?b=2&a=&gclid=1#top",
            "https://example.com/A/~c?a=&b=2",
        ),
        (url, "example.com:8443/é x/%2f#/inbox", "https://example.com:8443/%C3%A9%20x/%2F#/inbox"),
        (address, "+1 (555) 010-0199", "+15550100199"),
        (address, "*@Example.com", "example.com"),
        (address, "@Ann ", "@ann"),
    ],
)
def test_spellings_become_one(function, text, normal):
    assert function(text) == normal == function(normal)


def test_possibly_different_spellings_are_merged_only_on_request():
    assert email("ann+news@example.com", drop_tag=True) == "ann@example.com"
    assert domain("shop.example.co.uk", registrable=True) == "example.co.uk"
    assert domain("ann.github.io", registrable=True) == "ann.github.io"


@pytest.mark.parametrize("function", [email, domain, url])
@pytest.mark.parametrize(
    "text",
    ["", "n/a", "ann@", "@", "a b", None, "a@x.example, b@x.example", "http://[", "\ud800@\ud800"],
)
def test_text_of_the_wrong_kind_is_refused(function, text):
    with pytest.raises(InvalidInput):
        function(text)


PIECES = [
    "www.",
    "Ex",
    ".com",
    "@",
    "/",
    "..",
    "?",
    "a=1",
    "&",
    "#",
    "%",
    "%41",
    "é",
    " ",
    ":80",
    "http://",
    "<",
    ">",
]


@given(
    st.sampled_from(normalize.__all__),
    st.lists(st.sampled_from(PIECES), max_size=6),
    st.integers(0, 6),
)
def test_any_text_is_refused_or_normalised_idempotently(name, pieces, at):
    function, once = getattr(normalize, name), None
    with suppress(InvalidInput):
        once = function("".join([*pieces[:at], "Ex.com", *pieces[at:]]))
    assert once is None or function(once) == once
