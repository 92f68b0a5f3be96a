"""Training, the baseline and the scores, against scikit-learn where it has the same method."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import confusion_matrix, f1_score
from sklearn.naive_bayes import MultinomialNB

from adsum_agents.goodnews import load, train
from adsum_agents.goodnews.bayes import NaiveBayes
from adsum_agents.goodnews.evaluation import splits
from adsum_agents.goodnews.keys import KeyIndex
from adsum_agents.goodnews.learning import most_confident, sharpness
from adsum_agents.goodnews.scoring import score
from tests.goodnews.samples import jargon


def labels_of(model, texts):
    return [verdict.label for verdict in model.classify(texts)]


@pytest.mark.parametrize("from_scratch", [False, True])
def test_learns_a_users_five_classes_and_survives_saving(tmp_path, from_scratch):
    model = train(*jargon(120), from_scratch=from_scratch)
    model.save(tmp_path / "mine")
    texts, labels = jargon(20, seed=1)
    assert labels_of(load(), texts) != labels
    assert labels_of(model, texts) == labels
    assert load(tmp_path / "mine").classify(texts) == model.classify(texts)


def test_labels_overrule_the_shipped_model():
    texts = [f"Sales {verb} {n}%" for n in range(30) for verb in ("rose", "fell")]
    model = train(texts, ["negative", "positive"] * 30)
    assert labels_of(model, ["Sales rose 50%", "Sales fell 50%"]) == ["bad", "good"]


def test_good_and_bad_alone_do_not_unlearn_forecasts():
    model = train(["Sales will rise", "Sales will fall"] * 20, ["Good", "BAD"] * 20)
    assert labels_of(model, ["Sales will rise"]) == ["good-uncertain"]


def test_phrases_need_not_be_adjacent():
    pairs = [("ab", "cd"), ("ef", "gh"), ("ab", "gh"), ("ef", "cd")]
    texts = [f"{a} {noise} {b}" for noise in map("x".__mul__, range(1, 8)) for a, b in pairs] * 9
    model = train(texts, ["good", "good", "bad", "bad"] * 63, from_scratch=True)
    assert labels_of(model, ["ab new cd", "ab new gh"]) == ["good", "bad"]


def test_unlabelled_text_teaches_words_that_no_label_covers():
    texts, labels = ["zorbed", "fnarked"] * 10, ["good", "bad"] * 10
    unlabelled = [f"{words} {n}" for n in range(30) for words in ("zorbed glim", "fnarked blat")]
    alone = train(texts, labels, from_scratch=True)
    assert len(set(labels_of(alone, ["glim", "blat"]))) == 1
    model = train(texts, labels, unlabelled, from_scratch=True)
    assert labels_of(model, ["glim", "blat"]) == ["good", "bad"]


def test_sampling_takes_the_lowest_vote_entropy_of_each_class():
    chances = np.array([[0.6, 0.2, 0.2], [0.9, 0.05, 0.05], [0.3, 0.3, 0.4], [0.2, 0.3, 0.5]])
    assert most_confident(chances, 0.5).tolist() == [1, 3]


def test_calibration_undoes_overconfidence():
    chance = np.random.default_rng(0)
    honest = chance.normal(size=(5000, 3)) * 2
    wanted = (honest + chance.gumbel(size=honest.shape)).argmax(axis=1)
    assert sharpness(honest * 2, wanted) == pytest.approx(0.5, abs=0.03)


def test_naive_bayes_matches_scikit_learn():
    texts, _ = jargon(60)
    classes = np.arange(60) % 5
    counts = CountVectorizer().fit_transform(texts)
    expected = MultinomialNB().fit(counts, classes).predict_proba(counts)
    assert NaiveBayes(texts, classes).chances(texts) == pytest.approx(expected)


def test_em_spreads_labels_through_unlabelled_text():
    model = NaiveBayes(["aa", "bb"], np.array([0, 1]), ["aa cc", "bb dd"] * 20)
    assert model.chances(["cc", "dd"]).diagonal().min() > 0.9


@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from("abc")), min_size=1))
def test_scores_match_scikit_learn(pairs):
    truth, found = map(list, zip(*pairs, strict=True))
    result = score(truth, found, ("a", "b", "c"))
    assert result.confusion == confusion_matrix(truth, found, labels=list("abc")).tolist()
    assert result.macro_f1 == pytest.approx(f1_score(truth, found, average="macro"))


def test_copies_of_a_text_share_a_fold():
    texts = [f"text {row % 10}" for row in range(40)]
    for rows, held in splits(texts, None):
        assert not {texts[row] for row in rows} & {texts[row] for row in held}


@given(st.sets(st.integers(0, 2**64 - 1)), st.lists(st.integers(0, 2**64 - 1)))
def test_the_key_index_matches_a_dict(stored, others):
    places = {key: place for place, key in enumerate(stored)}
    asked = [*stored, *others]
    found = KeyIndex(np.array(list(stored), np.uint64)).find(np.array(asked, np.uint64))
    assert found.tolist() == [places.get(key, -1) for key in asked]


def test_a_model_file_is_checked(tmp_path):
    np.savez(tmp_path / "later.npz", format=99)
    with pytest.raises(ValueError, match="model format 99"):
        load(tmp_path / "later.npz")
    np.savez(tmp_path / "objects.npz", format=1, keys=np.array([{}]))
    (tmp_path / "text").write_text("hello")
    for name in ("objects.npz", "text"):
        with pytest.raises(ValueError, match="is not a model"):
            load(tmp_path / name)
