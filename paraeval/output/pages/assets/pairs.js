// The list of pairs, with its filters.
const PAGE_SIZE = 25;
const FILTERS = ["search", "kind", "system", "run", "group", "sort", "order"];
let matches = [];

function mentions(pair, query) {
  const { item, prediction, problems } = pair;
  pair.searchable ??= [item.source, ...item.references, prediction, ...problems.map((problem) => problem.text)]
    .join("\n")
    .toLowerCase();
  return pair.searchable.includes(query);
}

function isChosen(run) {
  const allows = (id, value) => chosen(id) === null || chosen(id) === value;
  if (run.baseline && chosen("system") === null) return false;
  return allows("system", run.system) && allows("group", run.group) && allows("run", run.number ?? 1);
}

function findPairs() {
  const query = $("search").value.trim().normalize().toLowerCase();
  const kind = $("kind").value;
  matches = runs
    .filter(isChosen)
    .flatMap((run) => run.pairs)
    .filter((pair) => (!kind || pair.has(kind)) && (!query || mentions(pair, query)));
  if ($("order").value === "input") return;
  const metric = chosen("sort");
  const sign = $("order").value === "worst" ? 1 : -1;
  const rank = (pair) => (pair.score(metric) === null ? Number.MAX_VALUE : sign * merit(pair.score(metric), metric));
  matches.sort((one, other) => rank(one) - rank(other));
}

function pairEntry(pair) {
  const original = originalOf(pair.item);
  const marksChanges = $("marks").value === "changes" && original !== null;
  const [lost, added] = marksChanges ? changeSpans(original, pair.prediction) : [[], []];
  const labels = runs.length > 1 ? [runLabel(pair.run, pair.run.name)] : [];
  return html("li", {},
    ...itemLines(pair.item, [pair], lost),
    predictionLine(pair, "Prediction", added),
    ...problemLines(pair),
    factsLine(pair, [...data.metrics.keys()], chosen("sort"), ...labels));
}

const lastPage = () => Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
const currentPage = () => Math.min(wholeNumber("page"), lastPage());

function drawPairs() {
  const start = (currentPage() - 1) * PAGE_SIZE;
  const shown = matches.slice(start, start + PAGE_SIZE);
  const total = matches.length === 1 ? "1 pair" : `${matches.length} pairs`;
  $("pairs").replaceChildren(...shown.map(pairEntry));
  $("count").textContent = shown.length ? `${start + 1} to ${start + shown.length} of ${total}` : "No pair matches.";
  $("previous").disabled = currentPage() === 1;
  $("next").disabled = currentPage() === lastPage();
  $("next").parentNode.hidden = lastPage() === 1;
}

function showPairs(values) {
  show(values);
  goTo("pairs-section");
}

function kindOptions() {
  if (data.finder === null) return [];
  const kinds = new Set(runs.flatMap((run) => Object.values(run.problems).flat().map((problem) => problem.kind)));
  return [["any", "Any problem"], ["none", "No problem"], ...[...kinds].sort().map((kind) => [kind, kind])];
}

const runNumbers = [...new Set(runs.map((run) => run.number).filter(Boolean))];
const everySystem = data.systems.some((system) => system.baseline) ? "All but baselines" : "All";
control("search", "");
control("page", 1);
menu("kind", [["", "All pairs"], ...kindOptions()]);
menu("system", [["", everySystem], ...(systemNames.length > 1 ? numbered(systemNames) : [])]);
menu("run", [["", "All"], ...runNumbers.map((number) => [number, `Run ${number}`])]);
menu("group", [["", "All"], ...numbered(groupNames)]);
metricMenu("sort", data.sort);
menu("order", [["worst", "Worst first"], ["best", "Best first"], ["input", "By item"]]);
menu("marks", data.finder === null
  ? [["changes", "Changed words"], ["faults", "Nothing"]]
  : [["faults", "Words at fault"], ["changes", "Changed words too"]]);
if (data.normalized.length) $("normalized").textContent = `(texts as scored, after --normalize ${data.normalized})`;

view(FILTERS, findPairs);
view([...FILTERS, "marks", "page"], drawPairs);
for (const id of FILTERS) $(id).addEventListener("input", () => ($("page").value = 1));
$("previous").addEventListener("click", () => showPairs({ page: currentPage() - 1 }));
$("next").addEventListener("click", () => showPairs({ page: currentPage() + 1 }));
$("problems")?.addEventListener("click", ({ target }) => {
  const share = target.closest("button")?.dataset;
  if (share) showPairs({ ...share, search: "", run: "", page: 1 });
});
