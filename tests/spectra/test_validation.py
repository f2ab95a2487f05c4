"""What each model of a cross-validation is trained on, and what it is then asked."""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

import gossan
from gossan import spectra
from gossan.core_models.spectra import learning, recipes
from gossan.core_models.spectra.model import Identifier
from gossan.core_models.spectra.simulation import simulate_spectrum

CENTRES = np.arange(2000.0, 2451, 10)
MINERALS = ["calcite"] * 3 + ["kaolinite"] * 3 + ["muscovite"]
COPIES = 3


def specimens_in(values):
    """A specimen's number is written in its brightness, which resampling keeps."""
    return np.round(np.nanmean(values, axis=1) * 10 - 1).astype(int).tolist()


@pytest.fixture
def table():
    """Three measurements of each of seven specimens, shuffled, and named in either case."""
    rng, rows = np.random.default_rng(0), []
    for number, mineral in enumerate(MINERALS):
        for name in (f"s{number}", f"S{number}", f"s{number}"):
            values = simulate_spectrum(mineral, CENTRES, rng)
            rows.append([mineral, name, *values / values.mean() * (number + 1) / 10])
    return pd.DataFrame(rows, columns=["mineral", "specimen", *CENTRES]).sample(frac=1, random_state=0)


@pytest.fixture
def seen(monkeypatch):
    """The specimens that reach each network's training, each model's references and test, and each baseline."""
    found = {"trained": [], "dilation": [], "tested": [], "baseline": []}
    train, identify = recipes.train_dilated, Identifier.identify

    def training(network, values, *others):
        found["trained"].append(specimens_in(values))
        found["dilation"].append(network.blocks[-1].dilation[1])
        return train(network, values, *others)

    def identifying(model, values):
        found["tested"].append((specimens_in(model.references), specimens_in(values)))
        return identify(model, values)

    def baseline(known, classes, asked):
        found["baseline"].append((specimens_in(known), specimens_in(asked)))
        return classes[: len(asked)]

    monkeypatch.setattr(recipes, "train_dilated", training)
    monkeypatch.setattr(Identifier, "identify", identifying)
    monkeypatch.setattr(learning, "BASELINES", {"baseline": baseline})
    return found


def test_copies_of_a_specimen_stay_on_one_side(table, seen, tmp_path):
    table.to_csv(tmp_path / "l.csv", index=False)
    files = {"library": tmp_path / "l.csv", "model": tmp_path / "m", "report": tmp_path / "r.html"}
    result = gossan.run("trainspectra", **files, folds=3, epochs=1)
    everything = Counter(list(range(7)) * COPIES)
    *in_folds, final = seen["trained"]
    assert len(in_folds) == 6 and len(seen["baseline"]) == 3 and Counter(final) == everything
    assert seen["dilation"] == [4, 1, 4, 1, 4, 1, 4]
    networks = [(trained, asked) for trained, (_, asked) in zip(in_folds, seen["tested"], strict=True)]
    for known, asked in networks + seen["tested"] + seen["baseline"]:
        assert set(known).isdisjoint(asked) and Counter(known + asked) == everything
    # Each is tested once, but for the only muscovite.
    assert Counter(number for _, asked in networks[::2] for number in asked) == Counter(list(range(6)) * COPIES)
    assert "of 18 spectra" in result["verdict"] and "muscovite could not be tested" in result["verdict"]


def test_validation_says_which_spectrum_got_which_answer(table, seen):
    table.iloc[0, 0] = None
    classifier = spectra.Classifier(epochs=60)
    validation = classifier.validate(table, folds=2)
    found = validation.predictions
    assert found.index.tolist() == [row for row in range(1, 21) if table.mineral.iloc[row] != "muscovite"]
    assert found[["mineral", "specimen"]].to_numpy().tolist() == table.iloc[found.index, :2].to_numpy().tolist()
    for fold, (_, asked) in enumerate(seen["tested"]):
        assert [int(name[1]) for name in found.specimen[found.fold == fold]] == asked
    assert validation.accuracy == (found.mineral == found.predicted).mean() > 0.8
    assert validation.confusion.sum(axis=1)["calcite"] == (found.mineral == "calcite").sum()
    assert not hasattr(classifier, "model_")


def test_validation_needs_something_to_hold_out(table):
    with pytest.raises(ValueError, match="a mineral with two or more specimens"):
        spectra.Classifier().validate(table, specimens=table.mineral)
    with pytest.raises(ValueError, match="FOLDS must be at least 2"):
        spectra.Classifier().validate(table, folds=1)
