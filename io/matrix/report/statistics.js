// The report of a covariance, and of the pca, mnf or detector that was fitted to it.

const MODELS = {
  PC: "Principal component analysis (PCA)",
  MNF: "Minimum noise fraction (MNF)",
  RX: "RX anomaly detector",
  MF: "Matched filter (MF)",
  ACE: "Adaptive coherence estimator (ACE)",
  Gaussian: "Gaussian classifier",
  Mahalanobis: "Mahalanobis classifier",
};
const MOST_MEANS = 24;
const FIRST_LOADINGS = 3;

const deviations = (variances) => variances.map((variance) => (variance === null ? null : Math.sqrt(variance)));
const differences = (report) => `differences to the ${report.noise.replace(/lower(?=.)/, "lower ")} neighbour`;
const valueTitle = (report) => (report.scaled ? "Scaled value" : "Stored value");

// A cube that was summed in shards has a part for each.
function countCubes(report) {
  const [cubes, cubeOfPart] = [[], []];
  const paths = [report.input].flat();
  for (const part of report.parts ?? []) {
    if (part.previous < 0) cubes.push({ path: paths[cubes.length], masked: 0, chosen: 0, seen: 0 });
    const cube = part.previous < 0 ? cubes.at(-1) : cubeOfPart[part.previous];
    cubeOfPart.push(cube);
    for (const key of ["masked", "chosen", "seen"]) cube[key] += part[key];
  }
  return cubes;
}

// Sums do not say which cube's pixels were lost to an invalid value in only some bands.
function showCubes(report, cubes) {
  const lost = sum(cubes.map((cube) => cube.seen)) - report.count - (report.trimmed ?? 0);
  const table = reveal("cubes");
  const unit = isOfPairs(report) ? "Pairs" : "Pixels";
  addRow(table, ["th"], ["Cube", unit, "Masked", "No data", lost || report.trimmed ? "With data" : "Used"]);
  for (const { path, masked, chosen, seen } of cubes) {
    addRow(table, ["td"], [path, ...[masked + chosen, masked, chosen - seen, seen].map(whole)]);
  }
  if (lost) byId("cubes-note").textContent = `${whole(lost)} of those with data have an invalid band, and were skipped`;
}

function showFacts(report, group, cubes) {
  const { bands, wavelengths, dead_bands: dead } = report;
  const size = group.eigenvalues.length;
  const singular = group.rank < size;
  const constant = bands.filter((_, band) => group.variance[band] === 0);
  const span = wavelengths && `${figure(least(wavelengths))} to ${figure(most(wavelengths))} nm`;
  const why = constant.length ? `constant: ${bandList(constant)}` : singular ? "singular" : "full rank";
  const grouped = report.grouping !== "none";
  byId("facts").replaceChildren();
  addFact("Pixels used", whole(group.count), grouped ? `of ${whole(report.count)} in all groups` : "");
  addLostPixels(report, sum(cubes.map((cube) => cube.masked)), grouped ? ", in all groups" : "");
  addFact("Bands", whole(bands.length), span ?? bandList(bands));
  addFact("Dead bands", whole(dead.length), bandList(dead), dead.length > 0);
  addFact("Rank", size ? `${group.rank} of ${size}` : "none", size ? why : "too few pixels", singular || !size);
  const condition = !size ? "none" : group.condition === null ? "infinite" : figure(group.condition, 3);
  addFact("Condition number", condition, "of the covariance", singular);
}

function showEigenvalues(report, group) {
  const { eigenvalues, kept } = group.components ?? group;
  const svg = reveal("eigenvalues");
  const notes = kept < eigenvalues.length ? [`${kept} kept`] : [];
  if (report.model === "MNF") {
    const remark = (i) => `signal to noise ${figure(eigenvalues[i] - 1, 3)}`;
    drawEigenvalues(svg, { eigenvalues, kept, title: "Variance over noise", remark });
    notes.push(`signal exceeds noise in the first ${eigenvalues.filter((value) => value > 2).length}`);
  } else {
    const shares = cumulativeShares(eigenvalues);
    const remark = (i) => `${figure(100 * shares[i], 6)}% of the variance so far`;
    drawEigenvalues(svg, { eigenvalues, rank: group.rank, kept, title: "Variance", remark });
    const needed = shares.findIndex((share) => share >= 0.99) + 1;
    if (needed) notes.push(`99% of the variance is in the first ${needed}`);
  }
  const method = { PC: "PCA", MNF: "MNF" }[report.model];
  byId("eigenvalues-title").textContent = method ? `${method} eigenvalues` : "Eigenvalues";
  byId("explained").textContent = notes.join("; ");
}

function showLoadings(report, group, axis) {
  const curves = group.components.loadings.map((weights, i) => ({
    name: `${report.model} ${i + 1}`,
    values: weights.map((weight, band) => (group.mean[band] === null ? null : weight)),
    hidden: i >= FIRST_LOADINGS,
  }));
  drawByBand(reveal("loadings"), axis, "Weight", curves);
}

function describeNoise(report) {
  if (!report.noise_variance) return "that the other bands cannot predict";
  return `from ${report.noise_stats?.split("/").at(-1) ?? differences(report)}`;
}

function showNoise(report, group, axis) {
  const variances = report.noise_variance ?? group.unexplained;
  const svg = reveal("noise");
  byId("noise-title").textContent = "Noise by band";
  byId("noise-note").textContent = `standard deviation ${describeNoise(report)}`;
  if (!variances) return sayNothing(svg, "The covariance is singular");
  drawByBand(svg, axis, valueTitle(report), [{ name: "noise", values: deviations(variances) }], { fromZero: true });
  const ratios = deviations(variances).map((noise, band) => (noise ? Math.abs(group.mean[band]) / noise : null));
  drawByBand(reveal("snr"), axis, "ratio", [{ name: "signal to noise", values: ratios }], { fromZero: true });
}

function showSpectrum(report, group, axis) {
  const curves = [{ name: "mean", values: group.mean, spread: deviations(group.variance) }];
  const target = report.target?.map((value, band) => (group.mean[band] === null ? null : value));
  if (target) curves.push({ name: "target", values: target });
  drawByBand(reveal("spectrum"), axis, valueTitle(report), curves);
}

function showClassMeans(report, axis) {
  const largest = [...report.groups].sort((a, b) => b.count - a.count).slice(0, MOST_MEANS);
  const curves = largest.sort((a, b) => a.id - b.id).map((one) => ({ name: groupName(report, one), values: one.mean }));
  drawByBand(reveal("means"), axis, valueTitle(report), curves);
  byId("means-note").textContent = report.groups.length > MOST_MEANS ? `of the ${MOST_MEANS} largest` : "";
}

function showGroup(report, cubes) {
  const group = report.groups[byId("group").selectedIndex];
  const axis = bandAxis(report, byId("axis").value === "wavelength");
  showFacts(report, group, cubes);
  drawHeatmap(reveal("heatmap"), report, group, axis, byId("range").value === "fit");
  showEigenvalues(report, group);
  showSpectrum(report, group, axis);
  if (group.components) showLoadings(report, group, axis);
  if (report.model || group.unexplained) showNoise(report, group, axis);
  if (report.grouping === "classes") showClassMeans(report, axis);
}

function describeStatistics(report) {
  const noise = `Noise covariance, from ${differences(report)}`;
  const matrix = isOfPairs(report) ? noise : "Band covariance";
  const standardised = report.matrix === "correlation" ? " of the standardised bands" : "";
  const local = report.window ? ` between local windows of ${report.window.join(" and ")} pixels` : "";
  return [
    report.model ? `${MODELS[report.model]}${standardised}${local}; band covariance` : matrix,
    report.ddof ? `divided by N \u2212 ${report.ddof}` : "divided by N",
    ...(report.shrinkage ? [`shrinkage ${report.shrinkage}`] : []),
  ].join(", ");
}

function showStatistics(report) {
  byId("subtitle").textContent = describeStatistics(report);
  for (const group of report.groups) {
    const pixels = `${whole(group.count)} pixel${group.count === 1 ? "" : "s"}`;
    byId("group").add(new Option(`${groupName(report, group)} (${pixels})`));
  }
  byId("group").parentNode.hidden = report.grouping === "none";
  if (!report.wavelengths) {
    byId("axis").value = "band";
    byId("axis").parentNode.hidden = true;
  }
  const cubes = countCubes(report);
  if (cubes.length > 1) showCubes(report, cubes);
  const shown = report.class_colours ? "Classes" : `${report.model} scores`;
  if (report.scores) showScores(report, report.scores.denoised ? "Denoised cube" : shown);
  if (report.confusion) showConfusion(report);
  document.forms[0].onchange = () => showGroup(report, cubes);
  showGroup(report, cubes);
}
