// The correlation heat map and its colour bar.

const HEAT = { left: 62, top: 8, side: 584, pixels: 1168 };

// The rows of the lower triangle are float32 in base64.
function decodeTriangle(rows) {
  const decoded = rows.map((row) => new Float32Array(decodeBytes(row).buffer));
  return { rows: decoded, at: (i, j) => (j <= i ? decoded[i][j] : decoded[j][i]) };
}

// `share` runs from 0 to 1.
function paletteColour(palette, share) {
  const at = Math.max(0, share) * (palette.length - 1);
  const stop = Math.min(Math.floor(at), palette.length - 2);
  return palette[stop].map((from, c) => from + (at - stop) * (palette[stop + 1][c] - from));
}

// White stays at 0 unless every value is above it; then the reds alone are stretched.
function colourScale(report, low) {
  const share = scale(low, 1, (Math.min(low, 0) + 1) / 2, 1);
  const grey = [report.grey, report.grey, report.grey];
  return (value) => (Number.isNaN(value) ? grey : paletteColour(report.palette, share(value)));
}

// `colourAt(x, y)` gives null for a pixel that stays clear.
function drawBitmap(svg, box, width, height, colourAt) {
  const canvas = Object.assign(document.createElement("canvas"), { width, height });
  const image = new ImageData(width, height);
  for (let y = 0; y < height; y++) {
    for (let x = 0; x < width; x++) {
      const colour = colourAt(x, y);
      if (!colour) continue;
      const at = 4 * (y * width + x);
      for (let c = 0; c < 3; c++) image.data[at + c] = colour[c];
      image.data[at + 3] = 255;
    }
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  draw(svg, "image", { ...box, preserveAspectRatio: "none", href: canvas.toDataURL() });
}

// `map` takes values to heights, with the lowest at the bottom.
function drawColourBar(svg, x, map, colour) {
  const height = Math.round(map.from - map.to);
  drawBitmap(svg, { x, y: map.to, width: 14, height }, 1, height, (_, y) => colour(map.invert(map.to + y)));
  for (const value of ticks(map, Math.min(10, height / 20))) {
    draw(svg, "path", { class: "tick", d: `M${x + 14} ${map(value)}h4` });
    draw(svg, "text", { x: x + 21, y: map(value) + 4 }, figure(value, 7));
  }
}

function drawCorrelationKey(svg, low, colour, withGrey) {
  const x = HEAT.left + HEAT.side + 14;
  drawColourBar(svg, x, scale(low, 1, HEAT.top + HEAT.side - (withGrey ? 30 : 0), HEAT.top), colour);
  if (!withGrey) return;
  draw(svg, "rect", { x, y: HEAT.top + HEAT.side - 14, width: 14, height: 14, fill: `rgb(${colour(NaN)})` });
  draw(svg, "text", { x: x + 21, y: HEAT.top + HEAT.side - 3 }, "none");
}

// The hatching shows through where there is no value, as plain white would pass for one.
function drawHatching(svg, box) {
  const tile = { width: 7, height: 7, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  draw(draw(svg, "pattern", { id: `${svg.id}-hatching`, ...tile }), "path", { class: "hatch", d: "M3 0v7" });
  draw(svg, "rect", { ...box, fill: `url(#${svg.id}-hatching)` });
}

function drawHeatmap(svg, report, group, axis, fit) {
  const { left, top, side, pixels } = HEAT;
  const correlation = decodeTriangle(group.correlation);
  const low = fit ? Math.min(0.999, least(correlation.rows.map((row) => least(row.filter(Number.isFinite))))) : -1;
  const colour = colourScale(report, low);
  const toPixel = scale(axis.low, axis.high, 0, pixels);
  const bands = Array.from({ length: pixels }, (_, i) => axis.bandAt(toPixel.invert(i + 0.5)));
  const box = { x: left, y: top, width: side, height: side };
  drawHatching(svg, box);
  drawBitmap(svg, box, pixels, pixels, (x, y) =>
    bands[x] < 0 || bands[y] < 0 ? null : colour(correlation.at(bands[y], bands[x])),
  );
  drawCorrelationKey(svg, low, colour, group.variance.some((variance) => !variance));

  const x = scale(axis.low, axis.high, left, left + side);
  const y = scale(axis.low, axis.high, top, top + side);
  onHover(svg, drawAxes(svg, { ...axis, map: x }, { ...axis, map: y }, false), (atX, atY) => {
    const [column, row] = [axis.bandAt(x.invert(atX)), axis.bandAt(y.invert(atY))];
    if (column < 0 || row < 0) return null;
    const value = correlation.at(row, column);
    const [a, b] = [group.variance[row], group.variance[column]];
    const covariance = a === null || b === null ? NaN : a && b && value * Math.sqrt(a) * Math.sqrt(b);
    return {
      lines: [
        `correlation ${Number.isNaN(value) ? "none" : value.toFixed(5)}`,
        `covariance ${figure(covariance)}`,
        `row: ${axis.name(row)}`,
        `column: ${axis.name(column)}`,
      ],
      marker: `M${x(axis.places[column])} ${top}v${side}M${left} ${y(axis.places[row])}h${side}`,
    };
  });
}
