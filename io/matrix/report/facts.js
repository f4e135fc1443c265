// The words that all reports share. Text goes in as text only, as a path may hold markup.

const groupName = (report, group) => `${report.grouping === "classes" ? "class" : "column"} ${group.name ?? group.id}`;

// The `noise` of mnf is that of its second matrix, and its counts are of single pixels.
const isOfPairs = (report) => !report.model && (report.noise ?? "none") !== "none";

// Spells the bands as --bands takes them, such as 1-3, 7.
function bandList(bands) {
  const starts = bands.filter((band, i) => bands[i - 1] !== band - 1);
  const ends = bands.filter((band, i) => bands[i + 1] !== band + 1);
  return starts.map((start, i) => (start === ends[i] ? start : `${start}-${ends[i]}`)).join(", ");
}

function addFact(name, value, note, alert = false) {
  const card = draw(byId("facts"), "div", { class: alert ? "alert" : "" });
  draw(card, "dt", {}, name);
  const body = draw(card, "dd", {});
  draw(body, "b", {}, value);
  draw(body, "small", {}, note);
}

function addRow(table, tags, cells) {
  const row = draw(table, "tr", {});
  cells.forEach((cell, i) => draw(row, tags[i] ?? tags.at(-1), {}, cell));
}

function addLostPixels(report, masked, scope) {
  const { count, rejected, trimmed = 0, grouping } = report;
  const chosen = count + trimmed + rejected;
  const also = [];
  if (grouping === "classes") also.push("unlabelled pixels");
  if (grouping !== "none" && isOfPairs(report)) also.push("pairs across groups");
  const including = also.length ? `, with ${also.join(" and ")}` : "";
  const share = `${percent(masked, masked + chosen)} of all${including}`;
  addFact(report.stats_exclude ? "Pixels not in the statistics" : "Pixels masked", whole(masked), masked ? share : "");
  const skipped = `${percent(rejected, chosen)} of those chosen${scope}`;
  addFact("Pixels skipped", whole(rejected), rejected ? skipped : "");
  if (trimmed) addFact("Pixels trimmed", whole(trimmed), `${percent(trimmed, count + trimmed)} of the valid${scope}`);
}
