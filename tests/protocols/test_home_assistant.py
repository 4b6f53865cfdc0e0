import json
import re

import pytest

from pfdemod.protocols.content.home_assistant import Discovery

THERMOMETER = {"model": "Nexus-TH", "id": 7, "channel": 1, "battery_ok": 0, "temperature_C": -2.5}
TYRE = {"model": "Toyota", "type": "TPMS", "id": "f1a2", "pressure_kPa": 230.0, "temperature_C": 20}
KEY = {"model": "Ford-CarRemote", "id": 9, "code": 4, "battery_ok": 1}


def said(fields, *wishes, discovery=None):
    line = {"framing": "pulses", "fields": fields}
    return (discovery or Discovery("status")).publications(line, *wishes)


def entities(fields, *wishes):
    """Each announcement by its name, with the state that it points to."""
    payloads = {each.topic: each.payload for each in said(fields, *wishes)}
    configs = [json.loads(text) for topic, text in payloads.items() if topic.endswith("/config")]
    return {each["name"]: each | {"state": payloads[each["state_topic"]]} for each in configs}


def test_a_thermometer_is_one_device_with_its_temperature_and_its_battery():
    battery, temperature = entities(THERMOMETER).values()
    assert (battery["name"], battery["device_class"], battery["state"]) == ("Battery", "battery", "ON")
    assert (temperature["name"], temperature["state"]) == ("Temperature", "-2.5")
    assert battery["device"] == temperature["device"]
    assert battery["unique_id"] != temperature["unique_id"]
    assert all(each.retain for each in said(THERMOMETER))


@pytest.mark.parametrize(
    ("key", "name", "device_class", "unit", "state_class"),
    [
        ("temperature_F", "Temperature", "temperature", "°F", "measurement"),
        ("temperature_2_C", "Temperature 2", "temperature", "°C", "measurement"),
        ("humidity", "Humidity", "humidity", "%", "measurement"),
        ("wind_avg_mi_h", "Wind avg", "wind_speed", "mph", "measurement"),
        ("wind_dir_deg", "Wind dir", None, "°", None),
        ("rain_mm", "Rain", "precipitation", "mm", "total_increasing"),
        ("rain_rate_mm_h", "Rain rate", "precipitation_intensity", "mm/h", "measurement"),
        ("energy_kWh", "Energy", "energy", "kWh", "total_increasing"),
        ("contact_open", "Contact open", "opening", None, None),
    ],
)
def test_units_and_classes(key, name, device_class, unit, state_class):
    entity = entities({"model": "M", key: 1})[name]
    described = map(entity.get, ("device_class", "unit_of_measurement", "state_class"))
    assert tuple(described) == (device_class, unit, state_class)


def test_a_door_is_on_when_it_is_open_whichever_way_it_says_so():
    doors = entities({"model": "M", "closed": 0, "contact_open": 1, "reed_open": 0})
    assert [each["state"] for each in doors.values()] == ["ON", "ON", "OFF"]


def test_an_announcement_is_made_once_and_before_its_state():
    discovery = Discovery(None)
    first, second = (said(THERMOMETER, discovery=discovery) for _ in range(2))
    assert [each.topic.partition("/")[0] for each in first] == 2 * ["homeassistant"] + 2 * ["pfdemod"]
    assert second == first[2:]


def test_tyres_and_keys_are_announced_only_if_they_are_listed():
    assert said(TYRE) == said(KEY) == said(TYRE, ["Toyota/f1", "Toy"]) == []
    assert set(entities(TYRE, ["toyota/F1A2"])) == {"Pressure", "Temperature"}
    assert entities(KEY, ["Ford-*"])["Code"]["force_update"]
    assert [each.retain for each in said(KEY, ["Ford-CarRemote"]) if each.topic.endswith("/code")] == [False]


def test_a_neighbour_s_sensor_can_be_left_out():
    assert said(THERMOMETER, [], ["Nexus-TH/1/7"]) == said(THERMOMETER, ["Nexus-TH/2"], ["*"]) == []
    assert said(THERMOMETER, ["Nexus-TH/1"], ["*"])


def test_a_sensor_s_text_cannot_shape_a_topic():
    publications = said({"model": "a/#", "id": "+ \0", "x/+": "{{ 1 }}", "humidity": 3}, ["*"])
    assert len(publications) == 4
    for each in publications:
        assert re.fullmatch(r"homeassistant/sensor/pfdemod/[\w-]+/config|pfdemod/sensors/\w+/\w+", each.topic)
