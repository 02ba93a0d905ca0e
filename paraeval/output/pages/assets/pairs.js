// The list of pairs, with its filters.
const PAGE_SIZE = 25;
const FILTERS = ["search", "kind", "system", "run", "group", "picked", "sort", "order"];
// Accents, the vowel marks of Arabic and Hebrew, and what cannot be seen. In other scripts the marks are spelling.
const UNSOUGHT = /(?![\u3099\u309a])(?=\p{M})[\p{sc=Inherited}\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}]|[\p{Cf}\u0640]/gu;
const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}]`;
const IDLE_SPACE = new RegExp(` (?=${UNSPACED})|(?<=${UNSPACED}) `, "gu");
let matches = [];

// A text as the search sees it: without what people would type another way, or not at all.
function plain(text) {
  return text.normalize("NFKD").replace(UNSOUGHT, "").normalize().toLowerCase()
    .replaceAll("ς", "σ")
    .replace(/[‘’‚‛‹›ʼ`′׳]/g, "'")
    .replace(/[“”„‟«»״]/g, '"')
    .replace(/\p{Pd}|−/gu, "-")
    .replace(/\s+/g, " ")
    .replace(IDLE_SPACE, "");
}

const query = () => plain($("search").value).trim();
// It takes a text or a problem, and keeps the plain form.
const holds = (entry, words) => entry !== null && (entry.plain ??= plain(entry.text)).includes(words);
const plainIds = (pair) => (pair.plainIds ??= pair.ids.map(([, id]) => plain(id)));

function mentions(pair, words) {
  const entries = [pair.source, ...pair.item.references, pair.prediction, ...pair.problems];
  return entries.some((entry) => holds(entry, words)) || plainIds(pair).some((id) => id.includes(words));
}

function isChosen(run) {
  const allows = (id, value) => chosen(id) === null || chosen(id) === value;
  if (run.baseline && chosen("system") === null) return false;
  return allows("system", run.system) && allows("group", run.group) && allows("run", run.number ?? 1);
}

function findPairs() {
  const words = query();
  const kind = $("kind").value;
  const metric = chosen("sort");
  const ofAnyKind = runs
    .filter(isChosen)
    .flatMap((run) => run.pairs)
    .filter((pair) => (!$("picked").value || pair.isPicked(metric)) && (!words || mentions(pair, words)));
  const offered = new Set(["", kind, ...ofAnyKind.flatMap((pair) => pair.kinds)]);
  for (const option of $("kind").options) option.hidden = !offered.has(option.value);
  matches = sorted(ofAnyKind.filter((pair) => !kind || pair.kinds.includes(kind)), metric, words);
}

// A pair whose id was asked for comes first. By item, the systems of an item stand together.
function sorted(pairs, metric, words) {
  const order = $("order").value;
  function keys(pair) {
    const first = words && plainIds(pair).includes(words) ? 0 : 1;
    const picked = pair.isPicked(metric) ? 0 : 1;
    if (order === "input") return [first, pair.item.number, picked];
    const score = pair.score(metric);
    return [first, picked, score === null ? Number.MAX_VALUE : merit(order === "worst" ? score : -score, metric)];
  }
  return pairs
    .map((pair) => [keys(pair), pair])
    .sort(([one], [other]) => one[0] - other[0] || one[1] - other[1] || one[2] - other[2])
    .map(([, pair]) => pair);
}

const marksChanges = () => $("marks").value === "changes";

function pairEntry(pair) {
  const { item, prediction, problems } = pair;
  const labels = runs.length > 1 ? [runLabel(pair.run, pair.run.name)] : [];
  const facts = factsLine(pair, [...data.metrics.keys()], chosen("sort"), ...labels);
  if (pair.parts.length) {
    const words = query();
    const isWanted = (part) => words && (holds(part.source, words) || holds(part.prediction, words));
    const references = item.references.length ? [lazyFold(plural(item.references.length, "reference"), () => referenceLines(item))] : [];
    return html("li", {}, facts, documentView(pair, marksChanges(), isWanted), ...references);
  }
  const original = originalOf(item);
  const [lost, added] = marksChanges() && original ? changeSpans(original, prediction) : [[], []];
  return html("li", {},
    ...itemLines(item, problems, lost),
    textLine("prediction", "Prediction", prediction, inPrediction(problems), { ins: added }),
    ...problemLines(pair),
    facts);
}

const lastPage = () => Math.max(1, Math.ceil(matches.length / PAGE_SIZE));
const currentPage = () => Math.min(wholeNumber("page"), lastPage());

function drawPairs() {
  const start = (currentPage() - 1) * PAGE_SIZE;
  const shown = matches.slice(start, start + PAGE_SIZE);
  const picked = matches.filter((pair) => pair.isPicked(chosen("sort"))).length;
  const total = plural(matches.length, "pair") + (picked < matches.length ? `, ${picked} of them picked` : "");
  drawKey($("pairs-key"), marksChanges() && originalOf(items[0]) ? ["lost", "added"] : []);
  $("pairs").replaceChildren(...shown.map(pairEntry));
  $("count").textContent = shown.length ? `${start + 1} to ${start + shown.length} of ${total}` : "No pair matches.";
  $("previous").disabled = currentPage() === 1;
  $("next").disabled = currentPage() === lastPage();
  $("next").parentNode.hidden = lastPage() === 1;
}

function showPairs(values) {
  show("pairs-section", values);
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
const hasUnpicked = runs.some((run) => run.unpicked.some((indexes) => indexes.size));
menu("picked", [["", "All, picked first"], ...(hasUnpicked ? [["only", "Picked only"]] : [])]);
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
  if (share) showPairs({ ...share, search: "", run: "", picked: hasUnpicked ? "only" : "", sort: data.finder, page: 1 });
});
