"""Validation tells the truth."""

import numpy as np
import pytest
from scipy.spatial import KDTree
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from gossan.core_models.prospectivity.learning import Learner
from gossan.core_models.prospectivity.skill import Skill, verdict
from gossan.core_models.prospectivity.study import open_study
from gossan.core_models.prospectivity.tasks import trainprospectivity, validateprospectivity
from gossan.core_models.prospectivity.validation import cross_validate
from gossan.core_models.specs.prospectivity import Training
from tests.builders import cell_places, district, write_raster, write_shapes


def validated(folder, method="weights_of_evidence", **options):
    evidence, deposits, _ = district(folder, **options)
    return trainprospectivity.run(evidence, deposits, folder / "m.safetensors", method=method)


def test_a_real_signal_is_found_and_beats_distance(tmp_path):
    result = validated(tmp_path, count=25)
    assert result["auc"] > 0.9
    assert "clearly better than distance" in result["verdict"]


def test_random_deposits_give_chance_and_it_says_so(tmp_path):
    results = [validated(tmp_path, "forest", count=60, planted=False, seed=seed) for seed in range(4)]
    assert np.mean([result["auc"] for result in results]) == pytest.approx(0.5, abs=0.05)
    assert sum("no better than chance" in result["verdict"] for result in results) >= 3


@pytest.mark.parametrize("count", [1, 2, 3])
def test_very_few_deposits_train_with_a_plain_warning(tmp_path, count):
    result = validated(tmp_path, count=count)
    assert f"only {count} deposit(s)" in result["verdict"]
    assert "very little" in result["verdict"]
    assert ("auc" in result) == (count > 1)


@pytest.mark.parametrize(("count", "buffer"), [(6, None), (30, 600)])
def test_no_label_comes_from_a_hidden_fold_or_its_buffer(tmp_path, count, buffer):
    study, settings = open_study(*district(tmp_path, count)[:2], 0), Training("weights_of_evidence")
    learner, seen = Learner(study.evidence, study.evidence.bands, study.census, settings), []
    fit, folds = learner.fit, study.folds(None, buffer, settings)[1]
    learner.fit = lambda labels: seen.append(labels) or fit(labels)
    cross_validate(learner, study.labels, [folds], thorough=False)
    cells = np.argwhere(study.ground)
    assert len(seen) == folds.count == (5 if count > 10 else count)
    for fold, labels in enumerate(seen):
        used = np.vstack([labels.deposits, labels.background, cells[labels.allows(cells)]])
        assert KDTree(cells[folds.of(cells) == fold]).query(used)[0].min() > folds.buffer > 0


def test_any_raster_against_any_deposits(tmp_path):
    rng = np.random.default_rng(0)
    scores, cells = np.round(rng.random((50, 70)), 1), np.argwhere(rng.random((50, 70)) < 0.02)
    scores[*cells.T] = np.minimum(scores[*cells.T] + 0.3, 1).round(1)
    raster, deposits = write_raster(tmp_path / "s.tif", scores), write_shapes(tmp_path / "d.gpkg", cell_places(cells))
    result = validateprospectivity.run(raster, deposits, tmp_path / "r.html", curve=tmp_path / "c.csv")
    expected = roc_auc_score(np.arange(len(cells) + scores.size) < len(cells), np.r_[scores[*cells.T], scores.ravel()])
    assert result["auc"] == pytest.approx(expected)
    curve = np.loadtxt(tmp_path / "c.csv", delimiter=",", skiprows=1)
    assert np.trapezoid(curve[:, 1], curve[:, 0]) / 1e4 == pytest.approx(expected, abs=0.01)
    assert validateprospectivity.run(raster, deposits, tmp_path / "r.html", lower_is_better=True)[
        "auc"
    ] == pytest.approx(1 - expected)


def test_intervals_are_wilsons_and_widen_for_clusters():
    ranks = np.linspace(0.55, 0.999, 40)
    apart = Skill(ranks, np.arange(40), np.arange(40))
    assert apart.found(10)[1:] == pytest.approx(binomtest(9, 40).proportion_ci(method="wilson"), abs=1e-4)
    assert Skill(ranks, np.arange(40), np.arange(40) // 10).independent < 5


def test_chance_is_rarely_called_skill():
    rng = np.random.default_rng(0)
    clusters = np.repeat(np.arange(12), rng.integers(1, 8, 12))
    draws = [np.clip(rng.random(12)[clusters] + rng.normal(0, 0.03, len(clusters)), 0, 1) for _ in range(1000)]
    assert np.mean([Skill(ranks, np.arange(len(ranks)), clusters).auc[1] > 0.5 for ranks in draws]) < 0.05


def test_a_narrow_win_over_chance_gets_a_caution():
    each = np.arange(40)
    words, doubtful = verdict(Skill(np.linspace(0.2, 1, 40), each, each), {})
    assert doubtful
    # z = 0.1 * sqrt(12 * 40) = 2.19
    assert "may be no better than chance, which does as well one time in 70" in words


def test_a_model_behind_its_baseline_is_told_so():
    ranks, each = np.linspace(0.6, 0.9, 30), np.arange(30)
    words, doubtful = verdict(Skill(ranks, each, each), {"a forest": Skill(ranks + 0.05, each, each)})
    assert doubtful
    assert "It is no better than a forest." in words
