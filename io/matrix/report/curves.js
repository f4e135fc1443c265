// The charts of values by band, and of the eigenvalues.

const CURVE = { left: 70, right: 546, top: 8, bottom: 236, fewPoints: 40 };

const COLOURS = ["#2a68b0", "#e07b1f", "#2a9461", "#c43c39", "#8458b3", "#17a5bd"];
// Further hues are a golden angle apart, so that neighbouring curves differ.
const nthColour = (i) => COLOURS[i] ?? `hsl(${(i * 137.5 + 210) % 360} 55% ${i % 2 ? 32 : 58}%)`;

function sayNothing(svg, why) {
  draw(svg, "text", { x: 280, y: 130, "text-anchor": "middle" }, why);
}

function paddedScale(values, leastPad) {
  const [low, high] = [least(values), most(values)];
  const pad = Math.max(0.05 * (high - low), leastPad, 1e-9 * Math.abs(high)) || 1;
  return scale(low - pad, high + pad, CURVE.bottom, CURVE.top);
}

function drawCurve(svg, points, dotted, colour = COLOURS[0]) {
  draw(svg, "path", { class: "curve", stroke: colour, d: `M${points.join("L")}` });
  if (!dotted) return;
  draw(svg, "path", { class: "curve dots", stroke: colour, d: points.map((point) => `M${point}h0`).join("") });
}

const crosshair = (x) => `M${x} ${CURVE.top}V${CURVE.bottom}`;

// The curve breaks at a dead band, at a gap, and where the wavelengths turn back to start another spectrometer.
function unbrokenRuns(axis, values) {
  const turn = (band) => Math.sign(axis.places[band] - axis.places[band - 1]);
  const trend = Math.sign(sum(values.slice(1).map((_, i) => turn(i + 1)))) || 1;
  const runs = [];
  values.forEach((value, band) => {
    if (value === null) return;
    if (!band || values[band - 1] === null || axis.isGap(band - 1, band) || turn(band) !== trend) runs.push([]);
    runs.at(-1).push(band);
  });
  return runs;
}

// A click on a name hides or shows its curve.
function drawLegend(svg, curves, redraw) {
  const legend = svg.parentNode.querySelector(".legend");
  legend?.replaceChildren();
  for (const [i, curve] of curves.length > 1 ? curves.entries() : []) {
    const button = draw(legend, "button", { "aria-pressed": !curve.hidden });
    draw(button, "i", { style: `color: ${nthColour(i)}` });
    button.append(curve.name);
    button.onclick = () => {
      curve.hidden = !curve.hidden;
      redraw();
    };
  }
}

// Each curve is {name, values, spread, hidden}; `spread` is a standard deviation for each band, or is left out.
function drawByBand(svg, axis, title, curves, { fromZero = false } = {}) {
  svg.replaceChildren();
  drawLegend(svg, curves, () => drawByBand(svg, axis, title, curves, { fromZero }));
  const shown = curves.filter((curve) => !curve.hidden);
  const edge = (curve, band, side) => curve.values[band] + side * (curve.spread?.[band] || 0);
  const extent = (curve) =>
    unbrokenRuns(axis, curve.values).flat().flatMap((band) => [edge(curve, band, -1), edge(curve, band, 1)]);
  const values = shown.flatMap(extent);
  if (!values.length) return sayNothing(svg, shown.length ? "Too few pixels" : "No curve is chosen");
  const x = scale(axis.low, axis.high, CURVE.left, CURVE.right);
  const y = paddedScale(fromZero ? [0, most(values)] : values, 0);
  const frame = drawAxes(svg, { ...axis, map: x }, { map: y, title }, true);
  for (const curve of shown) {
    for (const run of unbrokenRuns(axis, curve.values)) {
      const trace = (side) => run.map((band) => [x(axis.places[band]), y(edge(curve, band, side))]);
      const outline = [...trace(1), ...trace(-1).reverse()];
      if (curve.spread) draw(svg, "path", { class: "spread", d: `M${outline.join("L")}Z` });
      const dotted = run.length === 1 || curve.values.length <= CURVE.fewPoints;
      drawCurve(svg, trace(0), dotted, nthColour(curves.indexOf(curve)));
    }
  }
  svg.append(frame);
  onHover(svg, frame, (at) => {
    const band = axis.bandAt(x.invert(at));
    if (band < 0) return null;
    const lines = shown.flatMap((curve) => [
      `${curve.name}: ${figure(curve.values[band])}`,
      ...(curve.spread ? [`standard deviation: ${figure(curve.spread[band])}`] : []),
    ]);
    return { lines: [...lines, axis.name(band)], marker: crosshair(x(axis.places[band])) };
  });
}

// The share of the variance in the first 1, 2, ... components.
function cumulativeShares(eigenvalues) {
  const total = sum(eigenvalues);
  let soFar = 0;
  return eigenvalues.map((value) => (soFar += value) / total);
}

// The eigenvalues past `rank` are rounding error, and are left out. `remark(i)` says what one means.
function drawEigenvalues(svg, { eigenvalues, rank, kept, title, remark }) {
  const logs = eigenvalues.slice(0, rank).filter((value) => value > 0).map(Math.log10);
  if (!logs.length) return sayNothing(svg, eigenvalues.length ? "No band varies" : "Too few pixels");
  const count = eigenvalues.length;
  const margin = Math.max(0.5, 0.015 * count);
  const x = scale(1 - margin, count + margin, CURVE.left, CURVE.right);
  const y = paddedScale(logs, 0.6);
  const frame = drawAxes(
    svg,
    { map: x, title: "Component", integers: true },
    { map: y, title, integers: true, label: (power) => figure(10 ** power) },
    true,
  );
  if (kept < count) {
    const width = x(kept + 0.5) - CURVE.left;
    draw(svg, "rect", { class: "spread", x: CURVE.left, y: CURVE.top, width, height: CURVE.bottom - CURVE.top });
  }
  const points = logs.map((log, i) => [x(i + 1), y(log)]);
  drawCurve(svg, points, false);
  drawCurve(svg, points.slice(0, count <= CURVE.fewPoints ? count : 10), true);
  svg.append(frame);
  onHover(svg, frame, (at) => {
    const i = Math.min(count, Math.max(1, Math.round(x.invert(at)))) - 1;
    return {
      lines: [`eigenvalue ${figure(eigenvalues[i])}`, `component ${i + 1}`, remark(i)],
      marker: crosshair(x(i + 1)),
    };
  });
}
