"""The page, in a real browser."""

import csv
import json
import re
import shutil
import threading
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
from dashboards import dashboard, get, metric
from frame_logs import logged, ship, thermometer, write_log
from PIL import Image
from playwright.sync_api import expect, sync_playwright
from processes import PATIENCE, free_endpoint, free_port, wait_until
from scripted_daemon import (
    BROKER,
    GDV,
    LOCKED,
    MARKUP,
    NONSENSE,
    PACKET,
    QUIET,
    RADIO,
    REFUSING,
    WEAK,
    WRONG_BAUD,
    ScriptedDaemon,
    losing_half,
)

QUIET_BROWSER = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
LONG = "W" * 64
UNREAD = {"carrier": 15_000, "modulation": "fsk", "baud": 4800, "framing": None, "word": "930b51de"}
STRANGER = {"baud": None, "snr_db": None, "framing": None, "flags": "", "frames": 0, "heard_age": 0}
SIGNALS = [
    {"carrier": 6000, "frequency": 435.806e6, "modulation": "bpsk", "baud": 1200, "heard_age": 0}
    | {"frames": 9},
    UNREAD | {"flags": MARKUP, "heard_age": 200},
    STRANGER | {"carrier": -6000, "modulation": "unknown", "width": 12_000.0, "level_db": 17.2},
    STRANGER | {"carrier": -20_000, "modulation": "carrier", "width": None, "level_db": None},
]
STREAMS = {
    **dict.fromkeys(["rx-2", "rx-3", "rx-4", "rx-5", LONG], QUIET),
    "rx-1": RADIO | {"signals": SIGNALS, "centre": 435.8e6},
    "rx-10": WEAK,
    "rx-12": WRONG_BAUD,
    "north": LOCKED,
    "camera": GDV,
    "stranger": GDV | {"last_unknown": True, "scores": {"smooth": 1.0}},
    "odd": NONSENSE | {"state": "locked", "signals": [7, {"baud": "x"}], "interference": 3, "scores": 1},
    MARKUP: RADIO,
}
# The lowest contrast of any text in sight against what lies behind it, as WCAG 2 defines it.
LOWEST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const lineage = (node) => (node ? [...lineage(node.parentElement), node] : []);
  const brightness = (colours) => {
    for (pen.fillStyle of colours) pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => ((v / 255 + 0.055) / 1.055) ** 2.4);
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const hasText = (node) => [...node.childNodes].some((child) => child.data?.trim());
  const texts = [...document.querySelectorAll("body :not(svg *)")].filter(hasText);
  return Math.min(...texts.filter((node) => node.checkVisibility()).map((node) => {
    const styles = lineage(node).map((each) => getComputedStyle(each));
    if (styles.some(({ opacity }) => opacity < 1)) return 1;
    const behind = styles.map(({ backgroundColor }) => backgroundColor);
    const ratio = brightness(behind) / brightness([...behind, styles.at(-1).color]);
    return Math.max(ratio, 1 / ratio);
  }));
}"""
LEFT_OF_EACH_LETTER = """(code) => {
  const [lefts, range] = [[], new Range()];
  for (const walk = document.createTreeWalker(code, NodeFilter.SHOW_TEXT); walk.nextNode(); ) {
    for (let place = 0; place < walk.currentNode.length; place++) {
      range.setStart(walk.currentNode, place);
      range.setEnd(walk.currentNode, place + 1);
      lefts.push([...range.getClientRects()].find(({ width }) => width)?.left);
    }
  }
  return lefts;
}"""

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Debian's chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_BROWSER)
        yield browser
        browser.close()


@pytest.fixture
def page(browser):
    """It fails the test if a script fails, or if anything is asked of another host."""
    page, errors, requests = browser.new_page(viewport={"width": 1280, "height": 800}), [], []
    page.set_default_timeout(1000 * PATIENCE)
    page.on("pageerror", lambda error: errors.append(error))
    page.on(
        "console", lambda line: re.match("TypeError: (?!Failed to fetch)", line.text) and errors.append(line)
    )
    page.on("request", lambda request: requests.append(request.url))
    yield page
    page.close()
    assert errors == []
    assert all(request.startswith(("http://127.0.0.1:", "blob:", "data:")) for request in requests)


@pytest.fixture
def plain_page(page):
    """Without plotly, which takes most of a test's time."""
    stub = "Plotly = { react() {}, purge() {} }"
    page.route("**/plotly.min.js", lambda route: route.fulfill(body=stub, content_type="text/javascript"))
    return page


@pytest.fixture(scope="module")
def station():
    """Sixteen streams on two daemons."""
    with (
        ScriptedDaemon(STREAMS | {"rx-11": losing_half()}) as first,
        ScriptedDaemon({"north": QUIET, "south": LOCKED}) as second,
        dashboard("--input", first.endpoint, "--input", second.endpoint) as url,
    ):
        wait_until(lambda: len(json.loads(get(url + "api/streams"))["streams"]) == 16)

        def showing(*names):
            return url + "#" + urlencode([("plot", f"{first.endpoint}/{name}") for name in names])

        yield SimpleNamespace(url=url, daemon=first, other=second, showing=showing)


@pytest.fixture
def lone():
    """One stream, for a test that changes it."""
    with ScriptedDaemon({"rx": RADIO}) as daemon, dashboard("--input", daemon.endpoint) as url:
        yield SimpleNamespace(url=url, daemon=daemon)


def card(page, name):
    return page.locator("article", has=page.get_by_role("heading", name=name, exact=True))


def tick(page, name):
    return page.get_by_role("checkbox", name=f"Show {name}", exact=True)


def saved(page):
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    with download.value.path().open(encoding="utf-8-sig") as file:
        return [row["frame"] for row in csv.DictReader(file)]


def test_trouble_comes_first_and_links_to_its_stream(plain_page, station):
    page = plain_page
    page.goto(station.url)
    troubles = page.locator("#troubles li")
    texts = (
        r"low P\*\s+rx-10\s+P\* is 0.6400",
        r"rx-11\s+\d\d% of its input",
        "rx-12.*not at <i>9600</i> baud",
    )
    expect(troubles).to_have_text([re.compile(text, re.DOTALL) for text in texts])
    expect(page).to_have_title("(3) pfdemod")
    expect(page.get_by_role("status")).to_have_text("3 problems")
    expect(troubles.last).to_be_in_viewport()
    expect(page.locator("#frames h2")).to_be_in_viewport()
    assert page.locator("tbody th").all_inner_texts()[:3] == ["rx-10", "rx-11", "rx-12"]
    expect(page.get_by_role("row", name="rx-2")).to_contain_text(re.compile(r"quiet\s+5 min ago\s+12,345"))

    troubles.get_by_role("link", name="rx-12").click()
    expect(page.locator("article h2")).to_have_text(["rx-12"])
    expect(card(page, "rx-12").locator(".hint")).to_be_in_viewport()


def test_the_table_sorts_and_tells_streams_apart(plain_page, station):
    page, names = plain_page, plain_page.locator("tbody th")
    page.goto(station.url)
    page.get_by_role("button", name="Stream", exact=True).click()
    order = names.all_inner_texts()
    assert order.index("rx-2") < order.index("rx-10")
    assert f"north @ {station.other.endpoint.removeprefix('tcp://')}" in order
    page.get_by_role("button", name="Stream", exact=True).click()
    assert names.all_inner_texts() == order[::-1]
    page.get_by_role("button", name="P*").click()
    assert names.first.inner_text() == "rx-10"
    assert len(set(page.locator("tbody input").evaluate_all("all => all.map((box) => box.ariaLabel)"))) == 16


def test_frames_are_listed_filtered_and_saved_as_text(plain_page, station):
    page, frames = plain_page, plain_page.locator("#frames li")
    page.goto(station.url)
    station.daemon.send_packet("rx-1", utc="2026-03-01T12:00:01Z", frequency=435.806e6)
    station.daemon.send_packet(MARKUP, PACKET + MARKUP.encode())
    station.daemon.send_packet("rx-2", b"\xca\xfe", framing="ccsds")
    expect(frames.locator("code")).to_contain_text(
        ["ca fe", '<img src=x onerror="hit=1">', "N0CALL>CQ:hello"]
    )
    about = "2026-03-01 12:00:01Z N0CALL rx-1 BPSK 1200 Bd ax25 · 435.806 MHz 14.2 dB · 2 corrected"
    expect(frames.last.locator(".about")).to_have_text(about)
    assert page.locator("main img, main b, #troubles i").count() == 0

    page.get_by_label("Filter frames").fill("n0call RX-1")
    expect(frames).to_have_count(1)
    expect(page.locator("#frames .count")).to_have_text("1 of 3 kept")
    page.get_by_label("Hex").check()
    expect(frames.locator("code")).to_have_text(PACKET.hex(" "))
    frames.locator("summary").click()
    expect(frames.locator("pre")).to_contain_text("0010  68 65 6c 6c 6f 1b")
    assert saved(page) == [PACKET.hex()]

    page.get_by_label("Pause").check()
    station.daemon.send_packet("rx-1")
    wait_until(lambda: get(station.url + "frames.jsonl").count("\n") == 4)
    with page.expect_response("**/api/streams?"):
        pass
    expect(frames).to_have_count(1)
    assert saved(page) == [PACKET.hex()]
    page.get_by_label("Filter frames").fill("")
    expect(page.locator("#frames .count")).to_have_text("3 kept")
    assert len(saved(page)) == frames.count() == 3
    page.get_by_label("Filter frames").fill("rx-1")
    page.get_by_label("Pause").uncheck()
    expect(frames).to_have_count(2)


def test_the_filter_finds_whatever_the_list_shows(plain_page, lone):
    page, frames = plain_page, plain_page.locator("#frames li")
    for baud, frequency in (1199.6, 145_824_700), (1200.2, 145_825_000), (1203.0, 145_825_400):
        lone.daemon.send_packet("rx", baud=baud, frequency=frequency, utc="2026-03-01T09:41:07Z")
    other = {"frame": "beef", "framing_full": "light-1"}
    odd = {"framing": "geoscan", "baud": 9601.0, "utc": "2026-03-02T00:00:00Z", "alternatives": [other]}
    lone.daemon.send_packet("rx", b"leh\xca\xfe", **odd)
    page.goto(lone.url)
    expect(frames).to_have_count(4)
    expect(frames.locator(".doubt")).to_have_text(["in doubt: 1 other reading", "", "", ""])
    frames.first.locator("summary").click()
    expect(frames.first.locator("pre")).to_contain_text("or, as light-1: 0000  be ef")

    copied = frames.last.locator(".about").inner_text().replace("\n", " ")
    # Each count differs from the one before, so none is met by the last filter's answer.
    wanted = {"1200": 3, "9600 bd": 1, "145.825": 3, "CA FE": 1, "68 65 6c": 3, "doubt": 1, "09:41:07": 3}
    for words, count in (wanted | {"+6 kHz": 1, copied: 3, "fe ca": 0}).items():
        page.get_by_label("Filter frames").fill(words)
        expect(page.locator("#frames .count")).to_have_text(f"{count} of 4 kept")


def test_every_script_reads_its_own_way(plain_page, lone):
    lone.daemon.send_packet("rx", PACKET[:16] + "שלום\r73\u00a0خير".encode())
    plain_page.goto(lone.url)
    code = plain_page.locator("#frames code")
    expect(code).to_be_visible()
    assert code.text_content() == "N0CALL>CQ:שלום<0x0d>73\u00a0خير"
    lefts = code.evaluate(LEFT_OF_EACH_LETTER)
    for word, backwards in (
        ("N0CALL>CQ:", False),
        ("שלום", True),
        ("<0x0d>", False),
        ("73", False),
        ("خير", True),
    ):
        places = lefts[code.text_content().index(word) :][: len(word)]
        assert places == sorted(set(places), reverse=backwards), word


def test_the_waterfall_and_its_list_agree_on_every_signal(plain_page, station):
    plain_page.goto(station.showing("rx-1", "rx-2"))
    tuned, untuned = card(plain_page, "rx-1"), card(plain_page, "rx-2")
    expect(tuned.locator(".signals li")).to_contain_text(
        [
            "BPSK 1200 Bd · 435.806 MHz",
            "FSK 4800 Bd · 435.815 MHz · framing unknown",
            "unknown · 435.794 MHz · 12 kHz wide · 17 dB over the noise · heard now",
            "carrier · 435.780 MHz · heard now",
        ]
    )
    band = tuned.locator("canvas")
    expect(band).to_be_visible()
    # Marks and labels are replaced each second, and one that has just gone has no box.
    whole, bracket = band.bounding_box(), wait_until(tuned.locator(".signal").nth(2).bounding_box)
    assert bracket["width"] / whole["width"] == pytest.approx(0.25, abs=0.01)
    label = wait_until(tuned.locator(".axis").get_by_text("435.810 MHz").bounding_box)
    assert (label["x"] + label["width"] / 2 - whole["x"]) / whole["width"] == pytest.approx(34 / 48, abs=0.01)
    expect(untuned.locator(".signals li")).to_contain_text(["+6 kHz"])
    expect(untuned.locator(".axis")).to_contain_text("+10 kHz")


def test_green_means_that_it_works_now(plain_page, lone):
    page, daemon = plain_page, lone.daemon

    def shows(words, mood, state):
        expect(page.locator("tbody .state")).to_have_text(state)
        expect(page.get_by_role("status")).to_have_text(words)
        expect(page.get_by_role("status")).to_have_attribute("data-mood", mood)

    page.goto(lone.url)
    shows("no problem", "good", "receiving")
    daemon.streams["rx"] = QUIET | {"frames": 0}
    shows("no frame yet", "idle", "no frame yet")
    daemon.streams["rx"] = QUIET | {"state": "stalled", "ended": True}
    shows("ended", "idle", "ended")
    assert [metric(lone.url, "pfdemod_state", state=each) for each in ("stalled", "ended")] == [0, 1]
    daemon.streams["rx"] = RADIO
    shows("no problem", "good", "receiving")
    daemon.starting, daemon.session = True, daemon.session + 1
    shows("1 problem", "warning", "stale")
    expect(page.locator("#troubles .state")).to_have_text("restarting")
    daemon.starting = False
    shows("1 problem", "warning", "receiving")
    expect(page.locator("#troubles .state")).to_have_text("restarted")


def test_a_card_draws_the_waterfall_the_field_and_p_star(page, station):
    page.goto(station.showing("rx-1", "odd"))
    radio = card(page, "rx-1")
    expect(radio.locator(".field .point")).to_have_count(50)
    expect(radio.locator(".field .contourlevel path")).to_have_count(1)
    expect(radio.locator(".history .js-line").first).to_be_attached()
    expect(radio.locator(".headline strong")).to_have_text("P* 0.9971")
    expect(radio.get_by_text("P* is the share")).to_be_visible()
    expect(radio.get_by_text("By k-NN").or_(radio.get_by_text("Gaps"))).to_be_hidden()
    expect(radio.locator(".removed")).to_have_text("Removed: impulses, tone at -12000 Hz (from 435.800 MHz)")
    expect(radio.locator(".signals li")).to_contain_text(["435.806 MHz", "recurring word 930b51de"])
    expect(radio.locator(".signal")).to_have_class(["signal decoded", "signal old", "signal", "signal"])

    places = radio.evaluate("""(card) => {
      const canvas = card.querySelector("canvas"), { left, width } = canvas.getBoundingClientRect();
      const top = canvas.getContext("2d").getImageData(0, 0, canvas.width, 1).data;
      const greens = top.filter((_, place) => place % 4 === 1);
      const middle = (box) => (box.left + box.width / 2 - left) / width;
      const marks = [".signal", ".notch"].map((mark) => card.querySelector(mark).getBoundingClientRect());
      return [greens.indexOf(Math.max(...greens)) / canvas.width, ...marks.map(middle)];
    }""")
    assert places == pytest.approx([0.625, 0.625, 0.25], abs=0.015)


def test_nothing_old_or_unsure_looks_good(plain_page, station):
    page = plain_page
    page.goto(station.showing("rx-2", "stranger", "camera"))
    expect(card(page, "rx-2").locator(".headline")).to_have_text("P* – not measured now; it was 1.0000")
    expect(card(page, "stranger").locator(".headline")).to_contain_text("unlike any class")
    expect(card(page, "stranger").locator(".scores > div")).to_have_css("--fill", "0%")
    expect(card(page, "camera").locator(".scores > div").first).to_have_css("--fill", "70%")
    expect(card(page, "camera").locator(".headline strong")).to_have_text("<b>smooth</b>")


def test_the_choice_of_streams_follows_the_address(plain_page, station):
    page, cards = plain_page, plain_page.locator("article h2")
    page.goto(station.showing("rx-1"))
    expect(cards).to_have_text(["rx-1"])
    page.goto(station.showing("rx-2", "absent"))
    expect(cards).to_have_text(["rx-2"])
    tick(page, "rx-3").check()
    expect(cards).to_have_text(["rx-2", "rx-3"])
    assert page.url == station.showing("rx-2", "absent", "rx-3")
    page.go_back()
    expect(cards).to_have_text(["rx-2"])
    page.get_by_role("button", name="Remove absent").click()
    expect(page).to_have_url(station.showing("rx-2"))

    seven = ["rx-1", "rx-2", "rx-3", "rx-4", "rx-5", "camera", "odd"]
    page.goto(station.showing(*seven))
    expect(cards).to_have_text(seven)
    place = tick(page, "rx-10").bounding_box()
    tick(page, "rx-10").check()
    expect(cards).to_have_count(8)
    assert tick(page, "rx-10").bounding_box() == place
    tick(page, "rx-11").click()
    expect(page.get_by_role("alert")).to_contain_text("At most 8")
    expect(tick(page, "rx-11")).not_to_be_checked()
    expect(cards).to_have_text([*seven, "rx-10"])


def test_a_phone_shows_whole_names_and_states_and_keeps_its_theme(plain_page, station):
    page = plain_page
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(station.showing(LONG))
    expect(card(page, LONG)).to_be_attached()
    for part in page.get_by_text(LONG).all() + page.locator(".state").all():
        box = part.bounding_box()
        assert 0 <= box["x"] <= box["x"] + box["width"] <= 360
    assert page.evaluate("document.documentElement.scrollWidth") == 360

    html = page.locator("html")
    page.emulate_media(color_scheme="dark")
    expect(html).to_have_class("dark")
    page.get_by_label("Theme").select_option("light")
    page.reload()
    expect(page.get_by_label("Theme")).to_have_value("light")
    expect(html).not_to_have_class("dark")


def test_a_daemon_starts_and_dies_and_the_server_comes_and_goes(plain_page):
    page, endpoint, port = plain_page, free_endpoint(), free_port()
    north, troubles = card(page, "north"), page.locator("#troubles li")
    with dashboard("--input", endpoint, port=port) as url:
        with ScriptedDaemon({"north": RADIO}, endpoint, starting=True) as daemon:
            page.goto(url)
            expect(page.locator("#waiting")).to_contain_text("The daemon is starting")
            assert not daemon.picture_wanted
            daemon.starting = False
            expect(page.get_by_role("status")).to_have_text("no problem")
            expect(north.locator("canvas")).to_be_visible()
        expect(troubles).to_have_text([re.compile("daemon down")])
        expect(north.locator(".state")).to_have_text("stale")
        expect(north.locator(".headline strong")).to_have_text("P* –")
        assert metric(url, "pfdemod_stream_up", stream="north") == 0
        assert metric(url, "pfdemod_p_star_ratio", stream="north") is None
        north.get_by_text("Inner figures").click()
        for theme in "light", "dark":
            page.get_by_label("Theme").select_option(theme)
            assert page.evaluate(LOWEST_CONTRAST) >= 4.5

    expect(troubles).to_contain_text(["Its server does not answer"])
    with ScriptedDaemon({"north": RADIO}, endpoint), dashboard("--input", endpoint, port=port):
        expect(north.locator(".state")).to_have_text("receiving")
        expect(troubles).to_have_count(0)


def test_the_log_fills_the_list_and_the_map_and_live_frames_join_it(plain_page, tmp_path):
    page, now = plain_page, time.time()
    voyage = [ship(now - 600 + 60 * n, lat=54 + n / 100, lon=10 + n / 50, speed=9.0 + n) for n in range(5)]
    weather = [thermometer(now - 200 + 60 * n, value) for n, value in enumerate([18.0, 20.5, 19.5])]
    buoy = logged(now - 7200, fields={"lat": 54.1, "lon": 9.9, "comment": MARKUP}, inputs=["roof", "mast"])
    log = write_log(tmp_path / "frames.jsonl", buoy, ship(now - 700, name=MARKUP), *voyage, *weather)
    rows, frames, names = (page.locator(each) for each in ("#heard li", "#frames li", ".leaflet-tooltip"))
    with (
        ScriptedDaemon({"rx": RADIO}) as daemon,
        dashboard("--input", daemon.endpoint, "--frame-log", log) as url,
    ):
        page.goto(url)
        expect(frames).to_have_count(10)
        expect(frames.last).to_contain_text("from roof + mast")
        expect(rows.locator(".sender")).to_contain_text(["Nexus-TH/1/7", "<img src=x", "N0CALL"])
        expect(rows.first.locator(".brief > *")).to_contain_text(["temperature 19.5 °C", "humidity 45 %"])
        expect(rows.first.locator("polyline")).to_have_attribute("points", "0,20 50,0 100,8")
        expect(rows.first.get_by_role("img")).to_have_accessible_name(
            re.compile("18 °C to 20.5 °C, over 2 min")
        )

        expect(names.filter(has_text="<img src=x")).to_be_visible()
        at_sea, moored = (page.locator(f".place[data-kind={kind}]") for kind in ("ship", "station"))
        expect(moored).to_have_class(re.compile("aged"))
        parallel = page.locator(".parallel", has_text="54.1°N").bounding_box()
        here, there = moored.bounding_box(), at_sea.bounding_box()
        assert here["y"] + here["height"] / 2 == pytest.approx(parallel["y"], abs=2)
        assert (there["x"] > here["x"], there["y"] > here["y"]) == (True, True)

        at_sea.click()
        expect(page.locator("#heard .open dl")).to_contain_text(re.compile(r"speed\s+13 kn"))
        expect(page.locator(".track")).to_have_attribute("d", re.compile(r"M\d+ \d+L"))
        page.get_by_role("button", name="Show its frames").click()
        expect(frames).to_have_count(6)

        moved = ship(now, lat=-33.9, lon=151.2)
        daemon.send_packet("rx", bytes.fromhex(moved.pop("frame")), framing="ais", fields=moved["fields"])
        expect(page.locator("#heard .open")).to_contain_text("7 frames")
        expect(page.locator(".parallel", has_text="°S").first).to_be_attached()
        assert rows.nth(1).get_attribute("data-kind") == "ship"  # it does not move while it is read
        page.get_by_role("button", name="Zoom in").click()
        page.get_by_role("button", name="Show all").click()
        expect(page.get_by_role("button", name="Show all")).to_be_hidden()

        for theme in "light", "dark":
            page.get_by_label("Theme").select_option(theme)
            assert page.evaluate(LOWEST_CONTRAST) >= 4.5
        page.set_viewport_size({"width": 360, "height": 700})
        page.get_by_label("Filter senders").fill("SENSOR")
        expect(rows).to_have_count(2)  # and the open one
        expect(moored).to_have_count(0)
        assert page.evaluate("[document.documentElement.scrollWidth, window.hit]") == [360, None]


def test_tiles_come_from_the_address_that_was_given(plain_page, tmp_path):
    tile = tmp_path / "12" / "2161" / "1315.png"  # holds 54° N, 10° E
    tile.parent.mkdir(parents=True)
    Image.new("RGB", (256, 256), "blue").save(tile)
    log = write_log(tmp_path / "frames.jsonl", ship(time.time(), lat=54.0, lon=10.0))
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)
    ) as tiles:
        threading.Thread(target=tiles.serve_forever, daemon=True).start()
        address = f"http://127.0.0.1:{tiles.server_port}/{{z}}/{{x}}/{{y}}.png"
        flags = "--frame-log", log, "--tiles", address, "--tiles-credit", "<b>Makers</b>"
        with dashboard("--input", free_endpoint(), *flags) as url:
            plain_page.goto(url)
            expect(plain_page.locator(".leaflet-tile-loaded")).to_have_js_property("naturalWidth", 256)
            expect(plain_page.locator(".leaflet-control-attribution")).to_have_text("<b>Makers</b>")
        tiles.shutdown()


def test_an_empty_list_says_why_and_a_destination_fails_and_returns(plain_page, lone):
    plain_page.goto(lone.url)
    expect(plain_page.locator("#frames .empty")).to_contain_text("12,345 frames came before this dashboard")
    expect(plain_page.locator("#heard")).to_be_hidden()
    cells, troubles = plain_page.locator("#destinations tbody tr > *"), plain_page.locator("#troubles li")
    lone.daemon.destinations = [REFUSING]
    expect(cells).to_have_text(["mqtt://broker:1883", "failing", "1,200", "17", "3"])
    expect(troubles).to_contain_text(["Connection refused. Frames waiting: 17."])
    lone.daemon.destinations = [BROKER]
    expect(cells.nth(1)).to_have_text("delivering")
    expect(troubles).to_have_count(0)
