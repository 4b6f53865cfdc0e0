import pytest

from pfdemod import Demodulator, SettingsError
from pfdemod.core.decision.settings import Settings


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"channels": 0}, "channels = 0"),
        ({"channels": 9}, "'exact' or 'knn'"),
        ({"window": 1e4}, "window = 10000.0"),
        ({"window": 10**9}, "10,000,000"),
        ({"method": "fast"}, "field, exact, knn"),
        ({"alpha": 0}, "alpha = 0"),
        ({"alpha": float("nan")}, "alpha = nan"),
        ({"k": 4}, "Use 5"),
        ({"sync": "1ACFFC1D"}, "go together"),
        ({"sync": "hello", "frame": 100}, "hex digits"),
        ({"sync": "0000", "frame": 100}, "both ones and zeros"),
        ({"sync": "1ACFFC1D", "frame": 16}, "frame = 16"),
        ({"sync": "1ACFFC1D", "frame": 64, "blind": True}, "exclude"),
    ],
)
def test_a_bad_setting_names_itself(settings, named):
    with pytest.raises(SettingsError, match=named):
        Demodulator(**settings)


def test_sync_word_is_read_most_significant_bit_first():
    assert Settings(sync="0x80a1", frame=16).sync_bits == [1, 0, 0, 0, 0, 0, 0, 0, 1, 0, 1, 0, 0, 0, 0, 1]
