import numpy as np
import pytest
from gdv_frames import frame, measured_classes

from pfdemod.core.classifiers import CLASSIFIERS
from pfdemod.core.errors import DataError
from pfdemod.core.gdv.features import measure
from pfdemod.core.gdv.names import FEATURE_SETS, PUBLISHED_SIX
from pfdemod.core.gdv.steady import SteadyLabel
from pfdemod.core.gdv.subsets import best_six
from pfdemod.core.gdv.training import train

QUICK = ["potential", "mean-grey"]


@pytest.fixture(scope="module")
def training():
    values, labels = measured_classes(15)
    return train(values, labels, range(len(labels)))


def test_every_recipe_is_tried_and_the_best_is_kept(training):
    assert len(training.accuracies) == len(CLASSIFIERS) * len(FEATURE_SETS)
    assert training.accuracies[training.recipe] == pytest.approx(max(training.accuracies.values()))
    assert training.confusion.sum(axis=1).tolist() == [15] * 4


def test_unseen_frames_get_their_class_and_are_known(training):
    values, labels = measured_classes(15, first_seed=1000)
    verdicts = [training.model.classify(row) for row in values]
    assert np.mean([verdict.label == label for verdict, label in zip(verdicts, labels, strict=True)]) >= 0.95
    assert np.mean([verdict.unknown for verdict in verdicts]) <= 0.1


@pytest.mark.parametrize("scene", [{"brightness": 900}, {"width": 8}])
def test_a_frame_of_another_kind_is_unknown(training, scene):
    assert training.model.classify(measure(frame("ragged", **scene)).values).unknown


def test_a_given_recipe_is_kept():
    values, labels = measured_classes(15)
    model = train(values, labels, range(len(labels)), ["interval-grey"], ["published"]).model
    assert (model.classifier, model.features) == ("interval-grey", PUBLISHED_SIX)


def test_choosing_does_not_flatter_the_accuracy_on_labels_that_mean_nothing():
    rng, labels = np.random.default_rng(0), ["a", "b"] * 15
    trainings = [train(np.exp(rng.normal(size=(30, 12))), labels, range(30), QUICK) for _ in range(8)]
    nested = np.mean([each.accuracy for each in trainings])
    assert nested == pytest.approx(0.5, abs=0.08)
    assert np.mean([each.accuracies[each.recipe] for each in trainings]) > nested + 0.04


def test_a_videos_frames_stay_in_one_fold():
    """The labels mean nothing, but a frame's twins would give its label away."""
    rng, videos = np.random.default_rng(0), np.arange(30).repeat(6)
    values = np.exp(rng.normal(size=(30, 12))[videos] + 0.01 * rng.normal(size=(180, 12)))
    labels = ["ab"[video % 2] for video in videos]
    assert train(values, labels, range(180), QUICK).accuracy > 0.95
    assert train(values, labels, videos, QUICK).accuracy < 0.7


def test_one_source_for_a_class_gives_a_model_but_no_accuracy():
    values, labels = measured_classes(15)
    training = train(values[[0, 15]], [labels[0], labels[15]], [0, 1])
    assert training.accuracy is None
    assert training.model.classify(values[15]).label == labels[15]


def test_a_class_of_one_image_is_learned_and_the_others_are_still_tested():
    values, labels = measured_classes(15)
    training = train(values[:31], labels[:31], range(31), QUICK)
    tested = dict(zip(training.model.labels, training.confusion.sum(axis=1), strict=True))
    assert tested == {labels[0]: 15, labels[15]: 15, labels[30]: 0}
    assert training.accuracy > 0.9
    assert training.model.classify(values[30]).label == labels[30]


def test_one_class_is_refused():
    with pytest.raises(DataError, match="from 2 to 100 classes"):
        train(np.ones((3, 12)), "aaa", range(3))


def test_the_best_six_are_the_six_that_tell_the_classes_apart():
    rng, classes, telling = np.random.default_rng(0), np.arange(7).repeat(40), [0, 3, 4, 7, 10, 11]
    inputs = rng.normal(size=(280, 12))
    inputs[:, telling] += 3 * np.eye(7, 6)[classes]
    assert best_six(inputs, classes).tolist() == telling


def test_the_steady_label_ignores_an_odd_frame_follows_a_change_and_ends_with_the_corona(training):
    model, steady = training.model, SteadyLabel(training.model, 8)
    smooth, broken = (model.classify(measured_classes(15)[0][row]) for row in (0, 30))
    assert {steady.update(verdict) for verdict in [*[smooth] * 8, broken, None, smooth]} == {"smooth"}
    assert [steady.update(broken) for _ in range(8)][-2:] == ["broken", "broken"]
    assert [steady.update(None) for _ in range(4)] == ["broken", "broken", "broken", None]
