import math
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from adsum_agents.imatch.interests import (
    Matcher,
    Reader,
    Topics,
    algebra,
    experts,
    groups,
    models,
    words,
)
from adsum_agents.imatch.interests.words import phrase
from benchmarks.imatch.quality import Gold

LEXICAL = ["blend", "keywords", "kl", "topics"]
PEOPLE = {
    "ada": ["deep learning for medical images", "tumour classifiers in PyTorch"],
    "ben": "compilers, type systems and Rust",
    "eli": "neural networks that read X-ray scans",
    "gus": "static analysis of compilers",
}


def order(person, items, method="blend", **options):
    matcher = Matcher({"p": person}, {item: item for item in items}, method, **options)
    return [match for match in matcher.rank() if match.score > 0]


def random_texts(prefix, count, seed):
    dice = np.random.default_rng(seed)
    return {
        f"{prefix}{n}": [
            " ".join(f"w{w}" for w in dice.zipf(1.3, 12) % 90) for _ in range(n % 3 + 1)
        ]
        for n in range(count)
    }


def test_kl_is_the_divergence_from_the_background_less_that_from_the_person():
    person, items = "kiwi kiwi fig plum", ["kiwi fig fig pear", "pear pear plum"]

    def model(text):
        return Counter({w: n / len(text.split()) for w, n in Counter(text.split()).items()})

    background = model(" ".join([person, *items]))
    smoothed = {w: (model(person)[w] + share) / 2 for w, share in background.items()}

    def kl(p, q):
        return sum(share * math.log(share / q[w]) for w, share in p.items())

    expected = {i: kl(model(i), background) - kl(model(i), smoothed) + math.log(2) for i in items}
    assert {m.item: m.score for m in order(person, items, "kl")} == pytest.approx(expected)


@pytest.mark.parametrize("method", ["blend", "topics"])
def test_deep_learning_is_near_neural_networks(method):
    items = ["language learning", "medieval history", "databases", "Neural Networks"]
    best = order("deep learning", items, method)[0]
    assert (best.item, best.because[0]) == ("Neural Networks", "neural networks")


def test_keywords_need_a_shared_word():
    found = order("Mining cafés, C++", ["mined", "CAFE", "c++", "C#", "deep learning"], "keywords")
    assert {match.item for match in found} == {"mined", "CAFE", "c++"}
    assert order("机器学习", ["深度学习", "历史"], "keywords")[0].item == "深度学习"


def test_the_ontology_can_be_replaced(tmp_path):
    (tmp_path / "food.txt").write_text(
        "# mine\nfruit\n\tcitrus: lemon, blood orange\n\tberry\nfish\n"
    )
    topics = Topics.load(tmp_path / "food.txt")
    found = order("lemons", ["fish", "berries", "blood oranges", "orange"], "topics", topics=topics)
    assert [(m.item, m.because[0]) for m in found] == [
        ("blood oranges", "citrus"),
        ("berries", "fruit"),
    ]
    assert not order("deep learning", ["neural networks"], "topics", topics=topics)
    with pytest.raises(ValueError, match="line 2"):
        Topics("fruit\n  : lemon")


def test_expansion_in_parts_equals_the_plain_calculation():
    people, items = random_texts("p", 70, 1), random_texts("i", 90, 2)
    matcher = Matcher(people, items)
    corpus = matcher._corpus
    texts = corpus.tf_idf.toarray()
    likeness = texts @ texts.T - 2 * np.eye(len(texts))
    likeness[likeness < np.sort(likeness)[:, [-models.NEIGHBOURS]]] = 0
    weight = models.NEIGHBOUR_WEIGHT * len(texts) / (len(texts) + models.FEW_TEXTS)

    def unit(rows):
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)

    shares = weight * likeness / np.maximum(likeness.sum(axis=1, keepdims=True), 1)
    who, what = (unit(owners @ unit(texts + shares @ texts)) for owners in corpus.owners)
    expected = who @ what.T + 0.24 * Matcher(people, items, "kl").scores()
    assert matcher.scores() == pytest.approx(expected, abs=1e-4)


def test_compiled_scores_equal_plain_ones(monkeypatch):
    people, items = random_texts("p", 70, 1), random_texts("i", 200, 2)
    plain = Matcher(people, items).scores()
    monkeypatch.setattr(algebra, "WORTH_COMPILING", 0)
    assert Matcher(people, items).scores() == pytest.approx(plain, abs=1e-4)


@given(st.integers(1, 900), st.integers(1, 12), st.sampled_from([2, 10, 10_000]), st.floats(0, 1))
def test_the_top_is_the_start_of_the_full_order(length, top, levels, filled):
    dice = np.random.default_rng(length)
    values = dice.integers(levels, size=(5, length)) * (dice.random((5, length)) < filled)
    rows, _ = algebra.largest(values.astype(np.float32), top)
    assert (rows == np.argsort(-values, kind="stable")[:, :top]).all()


def test_a_reader_that_is_kept_changes_no_result_and_reads_each_text_once(monkeypatch):
    reader, texts = Reader(), random_texts("p", 20, 1) | PEOPLE
    Matcher(dict(list(texts.items())[:10]) | {"gone": "chess"}, topics=reader)
    fresh = Matcher(texts)
    assert Matcher(texts, topics=reader).scores() == pytest.approx(fresh.scores(), abs=1e-5)
    read, reading = [], words.read
    monkeypatch.setattr(words, "read", lambda some: read.extend(some) or reading(some))
    again = Matcher(texts, topics=reader)
    assert again.explain([("ben", "gus")]) == fresh.explain([("ben", "gus")])
    assert read == []


def test_the_order_of_rows_changes_no_score():
    people, items = random_texts("p", 20, 1), random_texts("i", 30, 2)
    backwards = Matcher(*(dict(reversed(side.items())) for side in (people, items)))
    assert backwards.scores()[::-1, ::-1] == pytest.approx(Matcher(people, items).scores())


@pytest.mark.parametrize("method", LEXICAL)
def test_every_match_has_reasons_and_nobody_matches_themselves(method):
    matches = list(Matcher(PEOPLE | {"mute": ""}, None, method).rank())
    assert len(matches) == 20
    assert all(m.person != m.item and bool(m.because) == (m.score > 0) for m in matches)


@pytest.mark.parametrize("method", LEXICAL)
def test_texts_without_words_score_zero(method):
    assert not Matcher({"a": "", "b": []}, {"x": "the ?!"}, method).scores().any()


def test_a_match_through_neighbours_says_so():
    found = order("kiwi", ["kiwi fig", "fig", "plum"])
    assert [match.item for match in found] == ["kiwi fig", "fig"]
    assert found[1].because[0].startswith("related to")


def test_experts_and_groups():
    assert {match.person for match in experts(PEOPLE, "radiology")} == {"ada", "eli"}
    for found in groups(PEOPLE, count=2), groups(PEOPLE, size=2):
        assert [group.members for group in found] == [("ada", "eli"), ("ben", "gus")]
        assert "compilers" in found[1].because
    sizes = [len(group.members) for group in groups(random_texts("p", 13, 0), size=4)]
    assert sorted(sizes) == [3, 3, 3, 4]
    assert groups({"solo": "chess"})[0].members == ("solo",)


def test_every_bundled_topic_has_a_name_of_its_own():
    names = Topics.bundled().names
    assert len(set(map(phrase, names))) == len(names)


def test_embeddings_name_their_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ValueError, match=r"\.\[transformers\]"):
        Matcher(PEOPLE, None, "embeddings")


def test_embeddings_find_meaning_without_shared_words():
    pytest.importorskip("transformers")
    items = ["filing a tax return", "training puppies"]
    assert not order("looking after dogs", items)
    assert order("looking after dogs", items, "embeddings")[0].item == "training puppies"


def test_the_gold_standard_is_met_without_a_model(data):
    gold = Gold(data)
    wrong, total = sum(gold.losses(gold.predict(draw, "blend")) for draw in gold.draws).sum(axis=0)
    assert wrong / total < 0.24
