// What the charts share: scales, axes, the places of the bands, and the tooltip.

const byId = (id) => document.getElementById(id);
const whole = (value) => value.toLocaleString("en-US");
const sum = (values) => values.reduce((a, b) => a + b, 0);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const percent = (part, all) => `${figure((100 * part) / all, 3)}%`;
const decodeBytes = (base64) => Uint8Array.from(atob(base64), (c) => c.charCodeAt(0));
const least = (values) => values.reduce((a, b) => Math.min(a, b), Infinity);
const most = (values) => values.reduce((a, b) => Math.max(a, b), -Infinity);

function figure(value, digits = 5) {
  if (!Number.isFinite(value)) return "none";
  const rounded = Number(value.toPrecision(digits));
  const plain = !rounded || (Math.abs(rounded) >= 1e-3 && Math.abs(rounded) < 1e6);
  return plain ? String(rounded) : rounded.toExponential().replace("+", "");
}

function draw(parent, tag, attributes, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

// Empties an element, and shows its section.
function reveal(id) {
  byId(id).closest("section").hidden = false;
  byId(id).replaceChildren();
  return byId(id);
}

// Maps low..high to from..to.
function scale(low, high, from, to) {
  const map = (value) => from + ((value - low) / (high - low)) * (to - from);
  const invert = (place) => low + ((place - from) / (to - from)) * (high - low);
  return Object.assign(map, { low, high, from, to, invert });
}

// The ticks are multiples of 1, 2 or 5 times a power of ten.
function ticks({ low, high }, count, integers) {
  const rough = Math.max((high - low) / Math.max(count, 1), integers ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power >= rough);
  const first = Math.ceil(low / step - 1e-9);
  return Array.from({ length: Math.floor(high / step + 1e-9) - first + 1 }, (_, i) => (first + i) * step);
}

// Each axis is {map, title, integers, label, titleAt}. Returns the frame, which takes the pointer.
function drawAxes(svg, x, y, grid) {
  const [left, right] = [x.map.from, x.map.to];
  const [top, bottom] = [Math.min(y.map.from, y.map.to), Math.max(y.map.from, y.map.to)];
  for (const value of ticks(x.map, Math.min(10, (right - left) / 42), x.integers)) {
    const at = x.map(value);
    draw(svg, "path", { class: "tick x", d: `M${at} ${bottom}v5`, "data-value": value });
    draw(svg, "text", { x: at, y: bottom + 18, "text-anchor": "middle" }, x.label?.(value) ?? figure(value, 9));
  }
  for (const value of ticks(y.map, Math.min(grid ? 8 : 10, (bottom - top) / 20), y.integers)) {
    const at = y.map(value);
    if (grid) draw(svg, "path", { class: "grid", d: `M${left} ${at}H${right}` });
    draw(svg, "path", { class: "tick y", d: `M${left} ${at}h-5`, "data-value": value });
    draw(svg, "text", { x: left - 8, y: at + 4, "text-anchor": "end" }, y.label?.(value) ?? figure(value, 9));
  }
  draw(svg, "text", { x: (left + right) / 2, y: bottom + 37, "text-anchor": "middle" }, x.title);
  const upright = `translate(${y.titleAt ?? 12} ${(top + bottom) / 2}) rotate(-90)`;
  draw(svg, "text", { transform: upright, "text-anchor": "middle" }, y.title);
  return draw(svg, "rect", { class: "frame", x: left, y: top, width: right - left, height: bottom - top });
}

// `describe(x, y)` gives {lines, marker}, or null where there is nothing to say.
function onHover(svg, frame, describe) {
  const tooltip = byId("tooltip");
  const marker = draw(svg, "path", { class: "marker" });
  const show = (found) => {
    tooltip.hidden = !found;
    tooltip.textContent = found?.lines.join("\n") ?? "";
    marker.setAttribute("d", found?.marker ?? "");
  };
  frame.onpointerleave = () => show(null);
  frame.onpointerdown = frame.onpointermove = ({ clientX, clientY }) => {
    const point = new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM().inverse());
    show(describe(point.x, point.y));
    const beside = (at, size, room) => `${Math.max(0, at + size + 30 > room ? at - size - 14 : at + 14)}px`;
    tooltip.style.left = beside(clientX, tooltip.offsetWidth, innerWidth);
    tooltip.style.top = beside(clientY, tooltip.offsetHeight, innerHeight);
  };
}

// Returns the usual step around each band. It is local, as a sensor may join spectrometers of different
// spacing.
function spacings(places) {
  const steps = places.slice(1).map((place, i) => Math.abs(place - places[i]));
  return places.map((_, i) => {
    const near = steps.slice(Math.max(0, i - 5), i + 5).filter((step) => step > 0).sort((a, b) => a - b);
    return near[(near.length - 1) >> 1] ?? 1;
  });
}

// Gives each band a stretch of the axis, in rising order. A step well over the usual one is left as a gap.
function bandAxis(report, byWavelength) {
  const places = byWavelength ? report.wavelengths : report.bands;
  const spacing = spacings(places);
  const isGap = (a, b) => Math.abs(places[a] - places[b]) > 1.75 * Math.max(spacing[a], spacing[b]);
  const order = [...places.keys()].sort((a, b) => places[a] - places[b]);
  const edge = (band, neighbour, side) =>
    neighbour === undefined || isGap(band, neighbour)
      ? places[band] + (side * spacing[band]) / 2
      : (places[band] + places[neighbour]) / 2;
  const cells = order.map((band, i) => ({
    band,
    low: edge(band, order[i - 1], -1),
    high: edge(band, order[i + 1], 1),
  }));
  return {
    places,
    isGap,
    low: cells[0].low,
    high: cells.at(-1).high,
    title: byWavelength ? "Wavelength (nm)" : "Band",
    integers: !byWavelength,
    bandAt: (place) => cells.find((cell) => place >= cell.low && place <= cell.high)?.band ?? -1,
    name: (band) =>
      `band ${report.bands[band]}` + (report.wavelengths ? `, ${figure(report.wavelengths[band], 6)} nm` : ""),
  };
}
