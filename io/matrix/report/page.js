// Shows the report that the page holds.

function showRun(report) {
  const inputs = [report.input].flat();
  const name = inputs[0].split("/").at(-1) + (inputs.length > 1 ? ` and ${inputs.length - 1} more` : "");
  byId("title").textContent = name;
  document.title = `${name} - hsicov`;
  const work = `${figure(report.bytes / 1e6, 3)} MB in ${figure(report.seconds.total, 2)} s`;
  const source = report.parts && inputs.length > 1 ? ["the cubes above"] : inputs;
  byId("run").textContent = `hsicov ${report.version} read ${work} on ${report.device}, from ${source.join("\n")}`;
}

function showRecord({ settings, warnings }) {
  const options = Object.entries(settings);
  if (options.length) reveal("options");
  for (const [key, value] of options) {
    addRow(byId("options"), ["th", "td"], [`--${key.replaceAll("_", "-")}`, [value].flat().join(", ")]);
  }
  if (warnings.length) reveal("warnings");
  for (const text of warnings) addRow(byId("warnings"), ["td"], [text]);
}

function showReport(report) {
  showRun(report);
  showRecord(report);
  if (report.filter) showPlume(report);
  else showStatistics(report);
}

showReport(JSON.parse(byId("data").textContent));
