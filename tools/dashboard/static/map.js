// The senders that have a position, by Leaflet. It reads a string as markup, so it is given only elements.

import { element, load } from "./dom.js";
import { drawGraticule } from "./graticule.js";
import { ask } from "./server.js";

const OLD_SECONDS = 3600; // then a position is drawn hollow
const CELL_PIXELS = 7; // of the grid on which names are laid out: a letter is one cell wide, and three high
const FITTING = { padding: [30, 30], maxZoom: 12, animate: false };

export class SenderMap {
  #container;
  #onChoose;
  #opening = null;
  #map;
  #track;
  #markers = new Map();
  #chosen;
  #follows = true; // it keeps everyone in sight, until the reader moves it

  constructor(container, onChoose) {
    [this.#container, this.#onChoose] = [container, onChoose];
  }

  async show({ places, chosen, now }) {
    this.#container.hidden &&= !places.length; // once there it stays, or a filter would shake the page
    if (this.#container.hidden) return;
    await (this.#opening ??= this.#open().catch((error) => {
      this.#opening = null;
      throw error;
    }));
    const gone = new Set(this.#markers.keys());
    for (const place of places) {
      gone.delete(place.key);
      this.#mark(place, now, place.key === chosen?.key);
    }
    for (const key of gone) {
      this.#markers.get(key).remove();
      this.#markers.delete(key);
    }
    this.#chosen = chosen?.key;
    this.#track.setLatLngs(unwrapped(chosen?.track ?? []));
    this.#map.invalidateSize();
    if (this.#follows) this.#fit();
    this.#name();
  }

  reveal(key) {
    const at = this.#markers.get(key)?.getLatLng();
    if (at && !this.#map.getBounds().contains(at)) this.#map.panTo(at);
  }

  async #open() {
    const [tiles] = await Promise.all([ask("api/tiles"), load("leaflet.js")]);
    // The wheel scrolls the page, until a click has shown that the map is meant.
    const map = L.map(this.#container, { scrollWheelZoom: false, maxZoom: 18, worldCopyJump: true });
    this.#map = map;
    map.on("focus", () => map.scrollWheelZoom.enable()).on("blur", () => map.scrollWheelZoom.disable());
    map.attributionControl.setPrefix(false);
    L.control.scale({ imperial: false }).addTo(map);
    if (tiles) L.tileLayer(tiles.address, { attribution: element("span", "", tiles.credit).innerHTML }).addTo(map);
    // It lies beneath the tiles, and so shows wherever there are none.
    const graticule = this.#container.querySelector(".graticule");
    map.on("move zoom resize", () => drawGraticule(graticule, map)).on("moveend", () => this.#name());
    map.setView([0, 0], 1);

    const all = this.#container.querySelector("button");
    const follow = (wanted) => ([this.#follows, all.hidden] = [wanted, wanted]);
    const leave = ({ target }) => target !== all && follow(false);
    map.on("dragstart dblclick keydown", () => follow(false));
    this.#container.addEventListener("wheel", (event) => map.scrollWheelZoom.enabled() && leave(event), true);
    this.#container.addEventListener("touchmove", leave, true);
    map.zoomControl.getContainer().addEventListener("click", leave, true);
    all.addEventListener("click", () => follow(true) && this.#fit());
    this.#track = L.polyline([], { className: "track", interactive: false }).addTo(map);
  }

  #mark({ key, kind, name, at, time }, now, isChosen) {
    if (!this.#markers.has(key)) {
      const marker = L.circleMarker(at, { radius: 5, className: "place" }).addTo(this.#map);
      Object.assign(marker.getElement().dataset, { key, kind });
      this.#markers.set(key, marker.on("click", () => this.#onChoose(key)));
    }
    const marker = this.#markers.get(key);
    if (!marker.getLatLng().equals(at)) marker.setLatLng(at);
    marker.name = name;
    marker.getElement().classList.toggle("aged", time === null || now - time > OLD_SECONDS);
    marker.getElement().classList.toggle("chosen", isChosen);
  }

  /** Only if someone is out of sight, or all are huddled: a map that creeps is hard to read. */
  #fit() {
    const points = [...this.#markers.values()].map((marker) => marker.getLatLng());
    if (!points.length) return;
    const bounds = L.latLngBounds([...points, ...this.#track.getLatLngs()]);
    const zoom = Math.min(this.#map.getBoundsZoom(bounds, false, L.point(FITTING.padding).multiplyBy(2)), FITTING.maxZoom);
    if (zoom > this.#map.getZoom() || !this.#map.getBounds().contains(bounds)) this.#map.fitBounds(bounds, FITTING);
  }

  /** A name that would cover another, or a dot, shows only under the pointer. */
  #name() {
    const view = this.#map.getBounds();
    const cellOf = (marker) => this.#map.latLngToLayerPoint(marker.getLatLng()).divideBy(CELL_PIXELS).round();
    const number = ({ x, y }) => x * 2 ** 24 + y;
    const taken = new Set([...this.#markers.values()].map((marker) => number(cellOf(marker))));
    for (const [key, marker] of this.#markers) {
      const [dot, length] = [cellOf(marker), marker.name.length + 2];
      const cells = Array.from({ length }, (_, x) => [-1, 0, 1].map((y) => number(dot.add([x + 1, y])))).flat();
      const hasRoom = view.contains(marker.getLatLng()) && !cells.some((cell) => taken.has(cell));
      const permanent = hasRoom || key === this.#chosen;
      if (permanent) cells.forEach((cell) => taken.add(cell));
      const tooltip = marker.getTooltip();
      if (tooltip?.options.permanent === permanent && tooltip.getContent().textContent === marker.name) continue;
      marker.unbindTooltip().bindTooltip(element("bdi", "", marker.name), { permanent, direction: "right", opacity: 1 });
    }
  }
}

/** Its longitudes run on past 180°, back from the newest, or a crossing would be drawn round the world. */
function unwrapped(track) {
  let next = track.at(-1)?.[1];
  return track.toReversed().map(([lat, lon]) => [lat, (next = lon + 360 * Math.round((next - lon) / 360))]);
}
