// The report of a gas's map.

const median = (values) => [...values].sort((a, b) => a - b)[values.length >> 1];

// A group with no result is a red bar. `y` is an axis without its map, and `height` turns a value into its units.
function drawByGroup(svg, report, key, y, height = (value) => value) {
  const { groups } = report;
  const byColumn = report.grouping === "columns";
  const place = (i) => (byColumn ? groups[i].id : i + 1);
  const margin = Math.max(0.5 * (report.columns || 1), 0.01 * groups.length);
  const x = scale(place(0) - margin, place(groups.length - 1) + margin, CURVE.left, CURVE.right);
  const heights = groups.filter((group) => group[key] !== null).map((group) => height(group[key]));
  const map = paddedScale([y.from ?? least(heights), most(heights)], y.leastPad ?? 0);
  const across = byColumn ? { title: "Column" } : { title: "Class", label: (at) => groups[at - 1]?.id ?? "" };
  const frame = drawAxes(svg, { ...across, map: x, integers: true }, { ...y, map }, true);
  const runs = [[]];
  groups.forEach((group, i) => {
    if (group[key] === null) draw(svg, "path", { class: "failed", d: crosshair(x(place(i))) });
    if (group[key] === null || !byColumn) runs.push([]);
    if (group[key] !== null) runs.at(-1).push([x(place(i)), map(height(group[key]))]);
  });
  for (const run of runs.filter(({ length }) => length)) {
    drawCurve(svg, run, run.length === 1 || groups.length <= CURVE.fewPoints);
  }
  svg.append(frame);
  onHover(svg, frame, (at) => {
    const steps = Math.round((x.invert(at) - place(0)) / (report.columns || 1));
    const i = clamp(steps, 0, groups.length - 1);
    const { noise, shrinkage, count } = groups[i];
    const result = [`noise ${figure(noise, 4)} ppm m`, `shrinkage ${figure(shrinkage, 3)}`];
    const name = `${groupName(report, groups[i])}, ${whole(count)} pixels`;
    return { lines: [...(noise === null ? ["no result"] : result), name], marker: crosshair(x(place(i))) };
  });
}

function showPlumeFacts(report) {
  const { groups, wavelengths } = report;
  const noises = groups.map((group) => group.noise).filter((noise) => noise !== null);
  const failed = groups.filter((group) => group.noise === null).map((group) => group.id);
  const kind = { columns: report.columns === 1 ? "Columns" : "Groups of columns", classes: "Classes" }[report.grouping];
  const spread = `median; ${figure(least(noises), 3)} to ${figure(most(noises), 3)}`;
  addFact("Pixels mapped", whole(report.count), "");
  addLostPixels(report, report.masked, "");
  addFact("Bands", whole(wavelengths.length), `${figure(least(wavelengths))} to ${figure(most(wavelengths))} nm`);
  addFact("Noise", `${figure(median(noises), 3)} ppm m`, groups.length > 1 ? spread : "");
  if (!kind) return;
  const note = failed.length ? `no result: ${bandList(failed)}` : "all have a result";
  addFact(kind, `${whole(noises.length)} of ${whole(groups.length)}`, note, failed.length > 0);
}

function showPlumeSettings(report) {
  const table = reveal("settings");
  const columns = report.columns === 1 ? "column" : `${report.columns} columns`;
  const settings = {
    Filter: report.filter,
    Iterations: report.iterations,
    "Albedo correction": report.albedo ? "on" : "off",
    Statistics: { none: "of all pixels", classes: "for each class", columns: `for each ${columns}` }[report.grouping],
    Shrinkage: report.shrinkage,
    Bands: bandList(report.bands),
    Absorption: report.absorption,
    "Noise model": report.noise_model,
    "Air mass": report.air_mass && `${figure(report.air_mass.value, 3)}, from ${report.air_mass.from}`,
    "Pixel size": report.pixel_size && `${figure(report.pixel_size, 3)} m`,
    Wind: report.wind && `${report.wind} m/s`,
    "Molar mass": report.molar_mass && `${report.molar_mass} g/mol`,
  };
  for (const [name, value] of Object.entries(settings)) {
    if (value !== null && value !== undefined) addRow(table, ["th", "td"], [name, value]);
  }
}

// Draws the edges of a plume's pixels that no other pixel of it shares.
function drawOutline(runs, number, { x, y }) {
  const pixels = runs.flatMap(([line, sample, count]) => Array.from({ length: count }, (_, i) => [line, sample + i]));
  const inside = new Set(pixels.map(String));
  const edges = pixels.flatMap(([line, sample]) =>
    [-1, 1].flatMap((side) => [
      inside.has(`${line + side},${sample}`) ? "" : `M${x(sample - 0.5)} ${y(line + side / 2)}H${x(sample + 0.5)}`,
      inside.has(`${line},${sample + side}`) ? "" : `M${x(sample + side / 2)} ${y(line - 0.5)}V${y(line + 0.5)}`,
    ]),
  );
  draw(byId("map"), "path", { class: "outline", d: edges.join("") });
  if (runs.length) draw(byId("map"), "text", { class: "number", x: x(runs[0][1]), y: y(runs[0][0]) - 3 }, number);
}

function showPlumeList({ plumes, outlines }, scales) {
  const rounded = (value) => figure(value, 3);
  const degrees = (value) => value.toFixed(4);
  const fields = [
    ["plume", "Plume", whole],
    ["line", "Line", whole],
    ["sample", "Sample", whole],
    ["pixels", "Pixels", whole],
    ["peak_ppm_m", "Peak, ppm m", rounded],
    ["mass_kg", "kg", rounded],
    ["mass_error_kg", "\u00b1", rounded],
    ["rate_kg_h", "kg/h", rounded],
    ["lon", "Lon", degrees],
    ["lat", "Lat", degrees],
  ].filter(([key]) => plumes.some((plume) => Number.isFinite(plume[key])));
  const table = reveal("plumes");
  byId("plumes-note").textContent = plumes.length ? "the heaviest first" : "none was found";
  addFact("Plumes", whole(plumes.length), "");
  addRow(table, ["th"], fields.map(([, title]) => title));
  plumes.forEach((plume, i) => {
    addRow(table, ["td"], fields.map(([key, , spell]) => (plume[key] === null ? "" : spell(plume[key]))));
    drawOutline(outlines[i], plume.plume, scales);
  });
}

function showPlume(report) {
  document.forms[0].hidden = true;
  byId("subtitle").textContent = `Gas plumes, by the ${report.filter} matched filter`;
  showPlumeFacts(report);
  const scales = showScores(report, "Enhancement in ppm m");
  if (report.plumes) showPlumeList(report, scales);
  // A wide map leaves its column empty.
  document.querySelector("main").classList.toggle("paired", !byId("map").closest(".column"));
  showPlumeSettings(report);
  if (report.grouping === "none") return;
  drawByGroup(reveal("noise"), report, "noise", { title: "ppm m", from: 0 });
  byId("noise-title").textContent = `Noise by ${report.grouping === "classes" ? "class" : "column"}`;
  byId("noise-note").textContent = "one standard deviation of the plain filter's background";
  if (report.shrinkage !== "auto") return;
  const powers = { title: "Shrinkage", integers: true, leastPad: 0.6, label: (power) => figure(10 ** power) };
  drawByGroup(reveal("shrinkage"), report, "shrinkage", powers, (value) => Math.log10(Math.max(value, 1e-10)));
}
