"""The shipped model on sentences, articles and companies."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_agents.goodnews import load
from adsum_agents.goodnews.companies import passages
from adsum_agents.goodnews.experts import SHIPPED
from adsum_agents.goodnews.sentences import sentences

TUTORIAL = {
    "shares of ABC company rose 2 percent to $24-15/16": "good",
    "ABC company predicts fourth-quarter earnings will be high": "good-uncertain",
    "ABC announced plans to focus on products based on recycled materials": "neutral",
    "ABC announced today that fourth-quarter results could fall short of expectations": (
        "bad-uncertain"
    ),
    "shares of ABC fell $0.57 to $44.65 in early NY trading": "bad",
}
ARTICLE = (
    "Acme Corp. published its report on Monday. The company said operating profit rose 20% "
    "and that sales improved in every region. The report is on its website.\n\n"
    "Globex fell 5% in London. It lost its largest customer, and its debt increased. "
    "Globex is based in Leeds, where it has had offices since it was founded by two brothers."
)


def verdict(text):
    return load().classify([text])[0]


def labels(text, companies=()):
    return {name: found.label for name, found in load().by_company(text, companies).items()}


@pytest.mark.parametrize(("text", "label"), TUTORIAL.items())
def test_the_five_classes(text, label):
    assert verdict(text).label == label
    assert verdict(text.upper()).label == label


@pytest.mark.parametrize(
    ("text", "label", "phrase"),
    [
        ("Net loss narrowed", "good", "loss narrowed"),
        ("Net loss widened", "bad", "loss widened"),
        ("Production costs rose", "bad", "costs rose"),
        ("Cost of sales increased", "bad", "Cost of sales increased"),
        ("Profit excluding restructuring costs grew", "good", "grew"),
        ("Turnover went from 5.1 to 3.2 million", "bad", "5.1 to 3.2 million"),
        ("The loss went from 5.1 to 3.2 million", "good", "5.1 to 3.2 million"),
        ("Sales were 1.1 billion, compared with 900 million", "good", "1.1 billion"),
        ("Sales were 1,100 tonnes, against 900 tonnes in 2019", "good", "1,100"),
        ("Sales were 1,1 million, against 9,5 million", "bad", "1,1 million"),
        ("EBIT was EUR -0.3 mn, compared to EUR 0.1 mn", "bad", "0.3 mn"),
        ("Profit was 7.9 mln euro $ 10.4 mln, compared to 8.4 mln euro", "bad", "7.9 mln"),
        ("Acme swung to a profit from a loss", "good", "profit from a loss"),
        ("Exports haven’t improved", "bad", "haven’t improved"),
        ("The results were not good", "bad", "not good"),
        ("Acme failed to win the contract", "bad", "failed to win"),
        ("Sales not only rose but doubled", "good", "rose"),
        ("Earnings beat expectations", "good", "beat"),
        ("Profit was higher than expected", "good", "higher"),
        ("Acme posts wider-than-expected loss", "bad", "wider-than-expected loss"),
        ("Acme lowers its full-year outlook", "bad-uncertain", "lowers its full-year outlook"),
        ("Sales fell in May", "bad", "Sales fell"),
        ("Sales may fall", "bad-uncertain", "Sales may fall"),
        ("Shares rose after Acme raised its forecast", "good", "Shares rose"),
    ],
)
def test_direction_negation_and_tense(text, label, phrase):
    found = verdict(text)
    assert found.label == label
    assert any(phrase in quoted for quoted in found.phrases)


@pytest.mark.parametrize("gap", [". ", "\n\n", "\r\n\r\n"])
def test_a_negation_ends_with_its_sentence(gap):
    assert verdict(f"It does not sell in Asia{gap}Profit rose 20%").label == "good"


@pytest.mark.parametrize(
    ("better", "worse"),
    [
        ("$1.2B", "$950M"),
        ("$0.12", "$(0.45)"),
        ("$0.12", "($0.45)"),
        ("$0.12", "-$0.45"),
        ("$1.10", "$.45"),
        ("$1.10", "45 cents"),
        ("$7.3 million, or 71 cents a share,", "$4.4 million, or 43 cents a share,"),
        ("$9 million, or $2.10 a share,", "$8 million, or $1.90 a share,"),
        ("EUR 1.1 million", "EUR (3.2) million"),
    ],
)
def test_figures_as_they_are_written(better, worse):
    assert verdict(f"Earnings of {better} compared with {worse} a year ago").label == "good"
    assert verdict(f"Earnings of {worse} compared with {better} a year ago").label == "bad"


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Net loss was EUR -0.3 mn, compared with EUR -0.9 mn", "good"),
        ("The meeting will be held from 9 to 11 a.m.", "neutral"),
        ("No. 2 retailer Acme beats estimates", "good"),
        ("Profits have never been higher", "good"),
        ("Acme has never been profitable", "bad"),
        ("Acme cuts its forecast", "bad-uncertain"),
        ("Acme raises its forecast", "good-uncertain"),
        ("Costs in the U.S. rose", "bad"),
        ("Acme&#8217;s profit didn&#8217;t rise", "bad"),
        ("Acme's&nbsp;loss&nbsp;narrowed", "good"),
        ('<p>Acme\'s <a href="/strong-growth" class="good">costs</a> rose.</p>', "bad"),
        ("<h1>It does not sell in Asia</h1><p>Profit rose 20%</p>", "good"),
    ],
)
def test_news_as_it_is_written(text, label):
    assert verdict(text).label == label


@pytest.mark.parametrize(
    ("text", "companies", "expected"),
    [
        ("Tesla downgraded by Goldman Sachs", (), {"Tesla": "bad", "Goldman Sachs": "neutral"}),
        ("3M gains while eBay slides", (), {"3M": "good", "eBay": "bad"}),
        ("Bank of America rises", (), {"Bank of America": "good"}),
        ("Amazon gains as Target slumps", (), {"Amazon": "good", "Target": "bad"}),
        ("Apple Inc. (NASDAQ: AAPL) rose 3%", (), {"Apple": "good"}),
        ("UPDATE 2-Acme beats estimates", (), {"Acme": "good"}),
        ("Acme jumps 5%\nGlobex falls 3%", (), {"Acme": "good", "Globex": "bad"}),
        ("Acme reported today. Chief Executive Ann Orr said profit fell.", (), {"Acme": "bad"}),
        (
            "Acme reported today. Ann Orr, its chairman, said profit fell.",
            ["Acme"],
            {"Acme": "bad"},
        ),
        ("Wendy’s falls", ["Wendy's"], {"Wendy's": "bad"}),
        ("NESTLE RISES", ["Nestlé"], {"Nestlé": "good"}),
        ("L’Ore\u0301al rises", ["L'Oréal"], {"L'Oréal": "good"}),
        ("Acme Foods, whose chairman is new, rose 5%", (), {"Acme Foods": "good"}),
        ("Rolls Royce falls", ["Rolls-Royce plc"], {"Rolls-Royce plc": "bad"}),
        ("<b>AT&amp;T</b> falls", ["AT&T"], {"AT&T": "bad"}),
        ("Best Buy opens an office in Denver", ["Best Buy"], {"Best Buy": "neutral"}),
        ("Analyst Raises Price Target On Acme", ["Target"], {}),
        ("A rise in costs. All of it hurt.", ["Agilent|A", "Allstate|ALL"], {}),
    ],
)
def test_names_as_they_are_written(text, companies, expected):
    assert labels(text, companies) == expected


@pytest.mark.parametrize(
    "text", ["Revenue has not fallen", "Regulator drops probe into Acme", "Court dismisses lawsuit"]
)
def test_bad_news_denied_is_not_bad(text):
    assert verdict(text).polarity != "negative"


@pytest.mark.parametrize("text", ["", " ", "...", "https://example.com/profit-rose", "日本語"])
def test_no_news_is_neutral(text):
    assert (verdict(text).label, verdict(text).phrases) == ("neutral", ())


WORDS = """profit loss rose fell not from to of 5 3.2 1,0,0 2019 million % - ( ) , . as may will
    Acme B fall short price target compared than expected $ é İ up despite excluding <p> &amp; by"""
PIECES = st.sampled_from([*WORDS.split(), "\n\n"])
TEXTS = st.one_of(
    st.text(), st.lists(PIECES, max_size=120).map(" ".join), st.lists(PIECES).map("".join)
)


@given(st.lists(TEXTS, max_size=6))
def test_any_text_gets_the_verdict_that_it_gets_alone(texts):
    for text, found in zip(texts, load().classify(texts), strict=True):
        assert found == verdict(text)
        for each in (found, *load().by_company(text).values()):
            assert 0 <= each.confidence <= 1
            for phrase, start in zip(each.phrases, each.starts, strict=True):
                assert phrase and text[start : start + len(phrase)] == phrase


def test_no_phrase_reaches_into_the_next_text():
    chance = random.Random(0)
    texts = [" ".join(chance.choices(WORDS.split(), k=chance.randrange(6))) for _ in range(1000)]
    assert load().classify(texts) == [verdict(text) for text in texts]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("A gains as B slumps", {"A": "good", "B": "bad"}),
        ("Nokia Gains While Ericsson Slumps", {"Nokia": "good", "Ericsson": "bad"}),
        (
            "Acme and Globex rise, Initech falls",
            {"Acme": "good", "Globex": "good", "Initech": "bad"},
        ),
        ("Goldman Sachs downgrades Tesla", {"Goldman Sachs": "neutral", "Tesla": "bad"}),
        ("A rise in sales lifted $ACME", {"ACME": "good"}),
        (ARTICLE, {"Acme": "good", "Globex": "bad", "Leeds": "neutral"}),
    ],
)
def test_each_company_gets_its_own_verdict(text, expected):
    assert labels(text) == expected


def test_a_watchlist_takes_other_names_and_leaves_out_other_companies():
    assert labels("Google gains as Globex slumps", ["Alphabet|Google", "Acme"]) == {
        "Alphabet": "good"
    }
    assert labels(ARTICLE, ["acme corp"]) == {"acme corp": "good"}
    assert labels("GLOBEX slumps", ["Globex Inc."]) == {"Globex Inc.": "bad"}
    assert labels("Acme missed its sales target", ["Target", "Ac"]) == {}


def test_a_name_in_an_aside_does_not_take_the_verb():
    assert labels("Nokia, the maker of Lumia, rose 5%", ["Nokia"]) == {"Nokia": "good"}


def test_a_sentence_without_a_subject_continues_the_last_one():
    about = passages(ARTICLE, ("Acme", "Globex"))
    assert [len(about[name]) for name in ("Acme", "Globex")] == [3, 3]
    assert [part.text for part in sentences("Mr. Li left Acme Inc. Friday. Sales fell.")] == [
        "Mr. Li left Acme Inc. Friday. ",
        "Sales fell.",
    ]


def test_text_without_full_stops_is_cut_into_pieces():
    text = "Acme, " * 1000 + "x" * 2000
    parts = sentences(text)
    assert "".join(part.text for part in parts) == text
    assert max(len(part.text) for part in parts) <= 800


def test_an_article_is_not_drowned_by_its_boilerplate():
    found = verdict("Acme's profit fell 40%. " + "The company is based in Leeds. " * 12)
    assert (found.label, found.phrases[0]) == ("bad", "profit fell")


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="list of texts"):
        load().classify("Profit rose")
    with pytest.raises(ValueError, match="limit is 1,000,000"):
        load().classify(["a " * 600_000])
    with pytest.raises(ValueError, match="name is empty"):
        load().by_company("Profit rose", [" "])


def test_the_shipped_model_is_small():
    assert sum(path.stat().st_size for path in SHIPPED.parent.iterdir()) < 5_000_000
