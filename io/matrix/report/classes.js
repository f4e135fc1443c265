// What the report of a classifier adds: its legend, and how it labels its own training pixels.

const classShade = (id) => ((id - 1) % 255) + 1;

function showConfusion({ groups, confusion }) {
  const table = reveal("confusion");
  const names = groups.map(({ id, name }) => name ?? `${id}`);
  const right = confusion.map((row, i) => row[i]);
  addRow(table, ["th"], ["Labelled", ...groups.map(({ id }) => `${id}`), "Right"]);
  for (const [i, row] of confusion.entries()) {
    const title = groups[i].name === undefined ? names[i] : `${groups[i].id} ${names[i]}`;
    addRow(table, ["th", "td"], [title, ...row.map(whole), percent(right[i], sum(row))]);
  }
  const all = sum(confusion.map(sum));
  byId("confusion-note").textContent = `${percent(sum(right), all)} of the training pixels get their own class`;
}

function showClassLegend(report) {
  for (const group of report.groups) {
    const item = draw(byId("map-legend"), "span", {});
    draw(item, "span", { style: `color: rgb(${report.class_colours[classShade(group.id)]})` }, "\u25a0 ");
    draw(item, "span", {}, groupName(report, group));
  }
}

// Gives a band of labels their names.
function nameShades(report, band) {
  const names = (shade) => report.groups.filter(({ id }) => classShade(id) === shade).map((g) => g.name ?? g.id);
  band.describe = (shade) => names(shade).join(" or ") || "none";
}
