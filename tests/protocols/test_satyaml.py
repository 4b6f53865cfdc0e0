import pytest

from pfdemod import SettingsError
from pfdemod.protocols import satyaml

NAMED = "transmitters: {down: {modulation: FSK, baudrate: 9600, framing: USP}}\nname: "


@pytest.mark.parametrize("value", ['!!int ""', "!!bool x", "!!timestamp x", r'"\UFFFFFFFF"'])
def test_a_value_that_yaml_cannot_build(value):
    with pytest.raises(SettingsError, match="not valid YAML"):
        satyaml.parse((NAMED + value).encode())


def test_a_number_too_long_to_print_is_no_name():
    assert satyaml.parse(f"{NAMED}0x{'F' * 5000}".encode()).name == ""
