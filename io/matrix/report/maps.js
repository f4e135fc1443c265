// The pictures of the scores. A pixel is a shade from 1 to 255 between the ends of its band's range, or 0 for none.

const MAP = { left: 62, top: 8, width: 584, wideWidth: 1280, right: 74, below: 46, tile: 220 };

function decodeBand({ name, range, shades }) {
  const rows = shades.map(decodeBytes);
  const [low, high] = range;
  const valueOf = scale(1, 255, low, high);
  const describe = (shade) => {
    if (!shade) return "none";
    const value = figure(valueOf(shade), 3);
    if (low === high) return value;
    return { 1: `${value} or less`, 255: `${value} or more` }[shade] ?? `about ${value}`;
  };
  return { name, low, high, rows, describe, width: rows[0].length, height: rows.length };
}

function drawShades(svg, box, bands, colourOf) {
  const { width, height } = bands[0];
  drawHatching(svg, box);
  const look = { ...box, class: box.width < 1.5 * width ? "shrunk" : "" };
  drawBitmap(svg, look, width, height, (x, y) => (bands.some((band) => band.rows[y][x]) ? colourOf(x, y) : null));
}

function drawTiles(bands) {
  for (const [i, band] of bands.entries()) {
    const tile = draw(byId("tiles"), "figure", {});
    const zoom = Math.min(MAP.tile / band.width, (2 * MAP.tile) / band.height);
    const [width, height] = [zoom * band.width, zoom * band.height];
    const svg = tile.appendChild(byId("map").cloneNode());
    svg.id = `tile${i}`;
    svg.setAttribute("viewBox", `0 0 ${MAP.tile} ${height}`);
    svg.setAttribute("aria-label", band.name);
    drawShades(svg, { x: 0, y: 0, width, height }, [band], (x, y) => Array(3).fill(band.rows[y][x]));
    draw(tile, "figcaption", {}, `${band.name}: ${figure(band.low, 3)} to ${figure(band.high, 3)}`);
  }
}

// Each pixel of the map gets about one of the screen's or more, so that small anomalies show.
function placeMap(svg, { width, height }) {
  const wide = width > 1.1 * MAP.width;
  if (wide) document.querySelector("main").prepend(svg.closest("section"));
  const room = wide ? MAP.wideWidth : MAP.width;
  const zoom = Math.min(room / width, Math.max(MAP.width, height) / height);
  const box = { x: MAP.left + (room - zoom * width) / 2, y: MAP.top, width: zoom * width, height: zoom * height };
  const tall = Math.max(box.height, 100); // for the colour bar
  svg.setAttribute("viewBox", `0 0 ${MAP.left + room + MAP.right} ${MAP.top + tall + MAP.below}`);
  return { box, tall };
}

// One band goes through the palette, and several are red, green and blue. Returns the scales of samples and lines.
function showScores(report, title) {
  const { scores } = report;
  const svg = reveal("map");
  const bands = scores.bands.map(decodeBand);
  const [first] = bands;
  const channels = [0, 1, 2].map((i) => bands[Math.min(i, bands.length - 1)]);
  const { box, tall } = placeMap(svg, first);
  // Saved sums may be of another cube than the one that was scored.
  const notes = scores.cube === report.input ? [] : [`of ${scores.cube}`];
  if (report.class_colours) {
    drawShades(svg, box, bands, (x, y) => report.class_colours[first.rows[y][x]]);
    nameShades(report, first);
    showClassLegend(report);
  } else if (bands.length === 1) {
    const colours = Array.from({ length: 256 }, (_, shade) => paletteColour(report.score_palette, (shade - 1) / 254));
    drawShades(svg, box, bands, (x, y) => colours[first.rows[y][x]]);
    const share = scale(first.low, first.high, 0, 1);
    const colour = (value) => paletteColour(report.score_palette, share(value));
    const heights = scale(first.low, first.high, MAP.top + tall, MAP.top);
    if (first.high > first.low) drawColourBar(svg, box.x + box.width + 14, heights, colour);
  } else {
    drawShades(svg, box, bands, (x, y) => channels.map((band) => band.rows[y][x]));
    drawTiles(bands);
    notes.push(`red ${channels[0].name}, green ${channels[1].name}, blue ${channels[2].name}`);
  }
  const kept = report.class_colours ? "first" : "most extreme";
  if (scores.step > 1) notes.push(`each pixel is the ${kept} of ${scores.step} \u00d7 ${scores.step}`);
  byId("map-title").textContent = title;
  byId("map-note").textContent = notes.join("; ");

  const along = (start, count, from, size) => scale(start - 0.5, start - 0.5 + count * scores.step, from, from + size);
  const x = along(scores.sample, first.width, box.x, box.width);
  const y = along(scores.line, first.height, box.y, box.height);
  const frame = drawAxes(
    svg,
    { map: x, title: "Sample", integers: true },
    { map: y, title: "Line", integers: true, titleAt: box.x - 50 },
    false,
  );
  const cell = (map, at, count) => clamp(Math.floor((map.invert(at) - map.low) / scores.step), 0, count - 1);
  onHover(svg, frame, (atX, atY) => {
    const [column, row] = [cell(x, atX, first.width), cell(y, atY, first.height)];
    const place = `line ${scores.line + row * scores.step}, sample ${scores.sample + column * scores.step}`;
    return { lines: [...bands.map((band) => `${band.name}: ${band.describe(band.rows[row][column])}`), place] };
  });
  return { x, y };
}
