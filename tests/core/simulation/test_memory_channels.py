import itertools

import numpy as np
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit

from pfdemod import SettingsError
from pfdemod.core.simulation.memory_channels import MEMORY_CHANNELS, Bursts, NarrowNoise
from pfdemod.core.simulation.registry import make_channel
from pfdemod.core.simulation.streams import PAGE, Layout, SymbolStream
from pfdemod.tools.commands.gen import MEMORY_CHANNEL_NAMES, command

SHORT = 6
TIME = np.arange(SHORT)
SEQUENCES = np.array(list(itertools.product((0, 1), repeat=SHORT)))
N0 = 2.0  # so noisy that every sequence counts
EBN0_DB = -10 * np.log10(N0)


def sent(ago=0):
    return np.pad(2.0 * SEQUENCES - 1, ((0, 0), (ago, 0)), constant_values=-1)[:, :SHORT]


def white(noise, power=N0):
    return np.exp(-(np.abs(noise) ** 2) / power) / power


# Each reference gives (sequences, n): the density of the first n + 1 samples, if that sequence was sent.
def tones(y):
    turns = [(0.2 + k * 0.381966011) * TIME + 0.001 * TIME**2 / 2 for k in (0, 1)]
    return white(y - sent() - np.array([10, 5]) @ np.exp(2j * np.pi * np.array(turns))).cumprod(1)


def narrow(y):
    pole = np.sqrt(1 - N0 / 10) * np.exp(2j * np.pi * 0.2)
    colouring = np.tril(pole ** (TIME[:, None] - TIME))
    return white(np.linalg.solve(colouring, (y - sent()).T).T).cumprod(1)


def echo(y):
    return white(y - sent() - 0.1j * sent(3)).cumprod(1)


def echo_and_impulses(y):
    noise = y - sent() + sent(1)
    return (0.7 * white(noise) + 0.3 * white(noise, N0 + 10)).cumprod(1)


def clipped(y):
    power = np.mean(np.tanh(2 * np.array([2, 1, 1, 0])) ** 2)
    return white(y - np.tanh(2 * (0.5 * sent() + sent(1) + 0.5 * sent(2))) / np.sqrt(power)).cumprod(1)


def product(y):
    return white(y - sent() - 0.1 * sent(1) * sent(3)).cumprod(1)


def bursts(y):
    ending = 1 / 4
    steps = np.array([[1 - ending / 4, ending / 4], [ending, 1 - ending]])
    return sum(
        [0.8, 0.2][loud[0]] * steps[loud[:-1], loud[1:]].prod() * white(y - sent(), N0 + 10 * loud).cumprod(1)
        for loud in SEQUENCES
    )


def neighbour(y):
    theirs = np.exp(2j * np.pi * 0.1 * TIME)
    return (white(y - sent() - theirs) + white(y - sent() + theirs)).cumprod(1)


@pytest.mark.parametrize("lookahead", [0, 2, 12])
@pytest.mark.parametrize(
    ("name", "parameters", "reference"),
    [
        ("several-tones", {"interference_db": 20, "cycles": 0.2, "drift": 0.001, "carriers": 2}, tones),
        ("narrow-noise", {"interference_db": 10, "cycles": 0.2}, narrow),
        ("echo", {"echo_db": -20, "delay": 3, "phase_deg": 90}, echo),
        (
            "echo-impulses",
            {"echo_db": 0, "delay": 1, "phase_deg": 180, "interference_db": 10, "probability": 0.3},
            echo_and_impulses,
        ),
        ("clipped", {"smear": 0.5, "drive": 2}, clipped),
        ("product", {"echo_db": -20}, product),
        ("bursts", {"interference_db": 10, "probability": 0.2, "length": 4}, bursts),
        ("off-frequency", {"interference_db": 0, "cycles": 0.1}, neighbour),
    ],
)
def test_the_best_decision_is_the_sum_over_all_sequences(name, parameters, reference, lookahead):
    channel = make_channel(name, ebn0_db=EBN0_DB, **parameters)
    samples, _ = channel.draw(SHORT, np.random.default_rng(1))
    densities = reference(samples @ [1, 1j])[:, np.minimum(TIME + lookahead, SHORT - 1)]
    expected = np.log((densities * SEQUENCES).sum(0) / (densities * (1 - SEQUENCES)).sum(0))
    assert_allclose(channel.llr(samples, lookahead), expected, atol=1e-5)


@pytest.mark.parametrize("name", MEMORY_CHANNELS)
def test_llr_is_true_to_a_stream_of_many_pages(name):
    channel = MEMORY_CHANNELS[name]
    block = SymbolStream(channel, Layout(), 1).read(0, 6 * PAGE)
    assert (block.samples.shape, block.samples.dtype) == ((6 * PAGE, 2), np.float32)
    llr = channel.llr(block.samples)
    errors, predicted = np.count_nonzero((llr > 0) != block.bits), expit(-np.abs(llr)).sum()
    assert predicted > 50
    assert abs(errors - predicted) < 5 * np.sqrt(predicted)
    nothing = channel.draw(0, np.random.default_rng(0))[0]
    assert (nothing.shape, channel.bayes(nothing, 3).shape) == ((0, 2), (0,))


@pytest.mark.parametrize(
    "channel",
    [*MEMORY_CHANNELS.values(), NarrowNoise(interference_db=23), Bursts(length=1000, probability=0.5)],
    ids=[*MEMORY_CHANNELS, "narrowest", "longest"],
)
def test_pages_read_in_any_order_join_without_a_seam(channel):
    layout, drawn = Layout(), []
    for page in range(4):
        rng = np.random.default_rng([5, page])
        drawn.append((layout.bits(page * PAGE, PAGE, rng), channel.dice(PAGE, rng)))
    at_once = channel.shape(*map(np.concatenate, zip(*drawn, strict=True)), 0)
    stream = SymbolStream(channel, layout, 5)
    for start in 3 * PAGE - 100, 0, PAGE - 1, 2 * PAGE:
        assert_allclose(stream.read(start, 300).samples, at_once[start : start + 300], atol=1e-5)


def test_narrow_noise_and_bursts_have_the_stated_power():
    for name, power in ("narrow-noise", 10**1.2), ("bursts", 10**-0.7 + 0.04 * 10**1.2):
        samples, bits = MEMORY_CHANNELS[name].draw(1_000_000, np.random.default_rng(0))
        assert np.mean(np.abs(samples @ [1, 1j] - 2.0 * bits + 1) ** 2) == pytest.approx(power, rel=0.15)


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("echo", {"delay": 5}, "delay = 5 must be a whole number from 1 to 4"),
        ("echo-impulses", {"delay": 0}, "delay = 0"),
        ("narrow-noise", {"interference_db": 30}, "interference_db = 30 must be from -4 to 23"),
        ("steady-tone", {"cycles": float("nan")}, "cycles = nan"),
        ("bursts", {"delay": 1}, "has no delay; it takes ebn0_db, interference_db, probability, length"),
    ],
)
def test_bad_parameters_are_named(name, parameters, message):
    with pytest.raises(SettingsError, match=message):
        make_channel(name, **parameters)


def test_gen_has_every_channel_and_parameter(tmp_path):
    assert list(MEMORY_CHANNELS) == MEMORY_CHANNEL_NAMES
    flags = {flag.name for flag in command.params}
    assert all(vars(channel).keys() <= flags for channel in MEMORY_CHANNELS.values())
    arguments = "--channel echo --delay 3 --echo-db -1 --symbols 20000 --block 777 --file"
    CliRunner().invoke(command, [*arguments.split(), str(tmp_path / "echo.npy")], catch_exceptions=False)
    expected = SymbolStream(make_channel("echo", delay=3, echo_db=-1), Layout()).read(0, 20_000)
    assert_array_equal(np.load(tmp_path / "echo.npy"), expected.samples)
