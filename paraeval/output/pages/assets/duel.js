// Two systems side by side: how often each wins, and the items on which it wins by most.
const DUEL_STEP = 3;
const OUTPUTS_IN_VIEW = 2;
const LONGEST_SIDE_LABEL = 14; // Longer names stand above their texts.
const TIE = 1e-9; // Means of the same scores can differ in their last digits.
const DUEL_CONTROLS = ["left", "right", "duel-metric", "duel-group"];
const rivals = numbered(systemNames).filter(([system]) => !data.systems[system].baseline);

// A system's pairs that count, by their item.
function pairsByItem(system, metric) {
  const found = new Map();
  for (const run of runs.filter((each) => each.system === system)) {
    for (const pair of run.pairs.filter((each) => each.counts(metric))) {
      if (!found.has(pair.item)) found.set(pair.item, []);
      found.get(pair.item).push(pair);
    }
  }
  return found;
}

// For each item that both systems have, their pairs and by how much the left one leads.
function contests(left, right, metric) {
  const mean = (pairs) => pairs.reduce((sum, pair) => sum + pair.score(metric), 0) / pairs.length;
  const ofRight = pairsByItem(right, metric);
  return [...pairsByItem(left, metric)]
    .filter(([item]) => ofRight.has(item))
    .map(([item, pairs]) => ({
      item,
      group: pairs[0].run.group,
      sides: [pairs, ofRight.get(item)],
      lead: merit(mean(pairs) - mean(ofRight.get(item)), metric),
    }));
}

function winsRow(title, found) {
  const won = found.filter(({ lead }) => lead > TIE).length;
  const lost = found.filter(({ lead }) => lead < -TIE).length;
  const cells = [won, found.length - won - lost, lost].map((count) => html("td", {}, count));
  return html("tr", {}, html("th", { scope: "row" }, title), ...cells);
}

function drawWins(found, [left, right]) {
  const header = ["Items", `${left} wins`, "Ties", `${right} wins`].map((text) => html("th", { scope: "col" }, text));
  const byGroup = groupNames.map(() => []);
  for (const contest of found) byGroup[contest.group]?.push(contest);
  const groupRows = groupNames.map((name, group) => winsRow(html("button", { value: group }, name), byGroup[group]));
  $("wins").replaceChildren(
    html("thead", {}, html("tr", {}, ...header)),
    html("tbody", {}, winsRow("All", found), ...groupRows));
}

// Changed words are marked where no metric marks faults.
function outputLines(pair, metric) {
  const { system, number, group } = pair.run;
  const title = runLabel(pair.run, number ? `${systemNames[system]}, run ${number}` : systemNames[system]);
  const facts = factsLine(pair, [metric], metric, ...(group === null ? [] : [groupNames[group]]));
  if (pair.parts.length) return html("div", {}, html("p", {}, html("small", {}, title)), documentView(pair, false), facts);
  const original = originalOf(pair.item);
  const added = data.finder === null && original ? changeSpans(original, pair.prediction)[1] : [];
  const line = textLine("prediction", title, pair.prediction, inPrediction(pair.problems), { ins: added });
  return html("div", {}, line, ...problemLines(pair), facts);
}

// A document brings its own source, part by part.
function contestEntry({ item, sides, lead }, metric) {
  const outputs = sides.flatMap((pairs) => {
    const lines = pairs.map((pair) => outputLines(pair, metric));
    return lines.length > OUTPUTS_IN_VIEW + 1 ? foldedAfter(OUTPUTS_IN_VIEW, lines, "output") : lines;
  });
  const whole = sides.flat().filter((pair) => !pair.parts.length);
  const shared = whole.length ? itemLines(item, whole.flatMap((pair) => pair.problems)) : [];
  return html("li", {}, html("p", { class: "margin" }, `Better by ${figure(Math.abs(lead))}`), ...shared, ...outputs);
}

function drawDuel() {
  const metric = chosen("duel-metric");
  const size = wholeNumber("duel-size");
  const found = contests(chosen("left"), chosen("right"), metric);
  drawWins(found, [systemNames[chosen("left")], systemNames[chosen("right")]]);
  const group = chosen("duel-group");
  const inGroup = found.filter((contest) => group === null || contest.group === group);
  const where = group === null ? "" : ` in ${groupNames[group]}`;
  let mostWins = 0;
  for (const [side, sign] of [["left", 1], ["right", -1]]) {
    const name = systemNames[chosen(side)];
    const wins = inGroup.filter(({ lead }) => sign * lead > TIE).sort((one, other) => sign * (other.lead - one.lead));
    $(`${side}-title`).textContent = wins.length ? `Where ${name} wins by most${where}` : `${name} wins on no item${where}`;
    $(`${side}-wins`).replaceChildren(...wins.slice(0, size).map((contest) => contestEntry(contest, metric)));
    mostWins = Math.max(mostWins, wins.length);
  }
  $("more").hidden = size >= mostWins;
}

function setUpDuel() {
  menu("left", rivals, rivals[0][0]);
  menu("right", rivals, rivals[1][0]);
  keepApart("left", "right");
  $("duel-section").classList.toggle("long-names", rivals.some(([, name]) => name.length > LONGEST_SIDE_LABEL));
  metricMenu("duel-metric", data.sort);
  menu("duel-group", [["", "All"], ...numbered(groupNames)]);
  drawKey($("duel-key"), data.finder === null ? ["added"] : []);
  control("duel-size", DUEL_STEP);
  view([...DUEL_CONTROLS, "duel-size"], drawDuel);
  for (const id of DUEL_CONTROLS) $(id).addEventListener("input", () => ($("duel-size").value = DUEL_STEP));
  $("more").addEventListener("click", () => show("duel-section", { "duel-size": wholeNumber("duel-size") * 2 }));
  $("wins").addEventListener("click", ({ target }) => {
    if (!target.matches("button")) return;
    show("duel-section", { "duel-group": target.value, "duel-size": DUEL_STEP });
    $("duel-group").focus({ preventScroll: true });
    $("left-title").scrollIntoView({ block: "center" });
  });
}

// Systems that were scored on different items have nothing to show here.
function shareAnItem() {
  const owners = new Map();
  return runs.some((run) => !run.baseline && run.item.some((item) => {
    if (!owners.has(item)) owners.set(item, run.system);
    return owners.get(item) !== run.system;
  }));
}

if (shareAnItem()) setUpDuel();
else for (const node of document.querySelectorAll("#duel-section, [data-section=duel-section]")) node.remove();
