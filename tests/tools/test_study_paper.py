import csv

import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image
from scipy.spatial.distance import cdist

from pfdemod import SettingsError
from pfdemod.core.simulation.channels import Published
from pfdemod.tools.commands.study import command
from pfdemod.tools.studies.paper_trials import Design, Trial


def study(flags, out):
    arguments = ["paper", *flags.split(), "--out", str(out)]
    return CliRunner().invoke(command, arguments, catch_exceptions=False)


def test_a_small_study_makes_every_figure(tmp_path):
    assert "best" in study("--train 500 --test 1000 --r-steps 1 --jobs 1", tmp_path).stdout
    tables = {}
    for number in range(1, 9):
        with Image.open(tmp_path / f"figure-{number}.png") as image:
            assert image.width > 600
        with (tmp_path / f"figure-{number}.csv").open() as file:
            tables[number] = [
                {name: float(cell) for name, cell in row.items()} for row in csv.DictReader(file)
            ]
    assert [len(rows) for rows in tables.values()] == [8, 10, 10, 10, 10, 2, 2, 2]
    assert (tmp_path / "tuning.png").exists()
    for row in (row for rows in tables.values() for row in rows):
        assert row["lead"] == pytest.approx(row["literal"] - row["knn"], abs=1e-5)
        for rule in "literal", "default", "knn":
            assert row[f"{rule}_low"] <= row[rule] <= row[f"{rule}_high"]
            assert row[rule] < row["best"] + 0.07
    noise_cancels = tables[7][-1]
    assert (noise_cancels["r"], noise_cancels["best"]) == (1, 1)
    assert noise_cancels["default"] > 0.98


@pytest.mark.parametrize("channel", [Published(h=5, r=0.8), Published(h=0, zeta=0, b=5, r=-0.5)])
def test_the_literal_and_knn_curves_are_the_published_rules(channel):
    trial = Trial(Design(train=2000, test=1000, r_steps=1, sigma=2.5, alpha=1, k=31, seed=0), channel)
    squares = cdist(trial.samples, trial.training["samples"], "sqeuclidean")
    charges = 2.0 * trial.training["bits"] - 1
    potential = np.exp(squares.min(axis=1, keepdims=True) - squares) @ charges
    votes = charges[np.argsort(squares, axis=1)[:, :31]].sum(axis=1)
    assert np.mean(trial.potential_hits(1) == ((potential > 0) == trial.bits)) > 0.97
    assert np.mean(trial.vote_hits(31) == ((votes > 0) == trial.bits)) > 0.999


def test_a_bad_setting_is_named_before_any_work(tmp_path):
    with pytest.raises(SettingsError, match="k = 4 is even"):
        study("--k 4", tmp_path / "out")
    assert not (tmp_path / "out").exists()
