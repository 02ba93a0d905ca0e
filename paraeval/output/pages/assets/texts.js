// How an item and its predictions are shown, in both the list of pairs and the view side by side.
const REFERENCES_IN_VIEW = 3;
const SOUND_PARTS_IN_VIEW = 2;
const QUOTES = /^([^"]*")(.*?)(?:(" became ")(.*))?("[^"]*)$/s;

// What a prediction's changed words are told against.
const originalOf = (item) => item.source ?? item.references[0] ?? null;
const inSource = (problems) => problems.map((problem) => problem.inSource);
const inPrediction = (problems) => problems.map((problem) => problem.inPrediction);
const plural = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

// `faults` are the spans of problems, and `changes` gives the spans of `del` or `ins`.
function textLine(kind, title, { text, lang, dir }, faults = [], changes = {}) {
  const nodes = marked(text, { ...changes, mark: faultSpans({ text }, faults) });
  return html("p", { class: `line ${kind}` }, html("small", {}, title), html("span", { class: "words", lang, dir }, ...nodes));
}

// `lost` are spans in the first, for an item with no source.
function referenceLines({ references }, lost = []) {
  const lines = references.map((text, at) =>
    textLine("reference", references.length > 1 ? `Reference ${at + 1}` : "Reference", text, [], { del: at ? [] : lost }));
  return lines.length > REFERENCES_IN_VIEW + 1 ? foldedAfter(REFERENCES_IN_VIEW, lines, "reference") : lines;
}

// The source, with the words at fault in any of `problems`, and the references. `lost` are spans in the original.
function itemLines(item, problems, lost = []) {
  if (item.source === null) return referenceLines(item, lost);
  return [textLine("source", "Source", item.source, inSource(problems), { del: lost }), ...referenceLines(item)];
}

function foldedAfter(count, lines, noun) {
  const summary = html("summary", {}, plural(lines.length - count, `more ${noun}`));
  return [...lines.slice(0, count), html("details", { class: "under" }, summary, ...lines.slice(count))];
}

// A long fold is filled only when it is opened.
function lazyFold(title, makeContent) {
  const fold = html("details", {}, html("summary", {}, title));
  fold.addEventListener("toggle", () => fold.append(...makeContent()), { once: true });
  return fold;
}

// Each quote keeps the language and the direction of its own text, apart from the English around it.
function problemLines({ source, prediction, problems }) {
  const quote = (words, { lang, dir }) => html("bdi", { lang, dir }, words);
  return [...new Map(problems.map((problem) => [problem.text, problem])).values()].map((problem) => {
    const [, lead, first, became, second, end] = problem.text.match(QUOTES) ?? [null, problem.text];
    let quotes = [];
    if (second) quotes = [quote(first, source), became, quote(second, prediction), end];
    else if (first) quotes = [quote(first, problem.inPrediction ? prediction : source), end];
    return html("p", { class: "problem under" }, lead, ...quotes);
  });
}

// The source and the prediction of a part or of a whole document, side by side, with the problems beside them.
function partRow(part, title, marksChanges, reasons = problemLines(part)) {
  const { source, prediction, problems } = part;
  const [lost, added] = marksChanges ? changeSpans(source, prediction) : [[], []];
  return html("div", { class: reasons.length ? "part failing" : "part" },
    textLine("source", "Source", source, inSource(problems), { del: lost }),
    textLine("prediction", "Prediction", prediction, inPrediction(problems), { ins: added }),
    html("div", { class: "verdict" }, html("small", {}, title), ...reasons));
}

// The failing parts come first, the worst on top, then those that `isWanted`, and the others are folded.
function documentView(pair, marksChanges, isWanted = () => false) {
  const { parts } = pair;
  const row = (part) => partRow(part, `Part ${part.number} of ${parts.length}: ${figure(part.score)}`, marksChanges);
  const failing = parts.filter((part) => part.problems.length).sort((one, other) => one.score - other.score);
  const sound = parts.filter((part) => !part.problems.length);
  const wanted = sound.filter(isWanted);
  const shown = new Set(wanted.length || failing.length ? wanted : sound.slice(0, SOUND_PARTS_IN_VIEW));
  const rest = sound.filter((part) => !shown.has(part));
  const inParts = new Set(parts.flatMap((part) => part.problems.map((problem) => problem.text)));
  const elsewhere = pair.problems.filter((problem) => !inParts.has(problem.text));
  return html("div", { class: "document" },
    html("div", { class: "part heads", "aria-hidden": true }, html("small", {}, "Source"), html("small", {}, "Prediction")),
    ...failing.map(row),
    ...problemLines({ ...pair, problems: elsewhere }),
    ...[...shown].map(row),
    ...(rest.length ? [lazyFold(`${plural(rest.length, "more part")} with no problem`, () => rest.map(row))] : []),
    lazyFold("Whole texts", () => [partRow(pair, "", marksChanges, [])]));
}

const runLabel = (run, text) => html("span", { class: `run ${colour(run.system, data.systems)}` }, text);

// The scores of `metrics` with that of `stressed` in bold, any `labels`, and where the pair is from.
function factsLine(pair, metrics, stressed, ...labels) {
  const facts = metrics.map((metric) =>
    html(metric === stressed ? "b" : "span", {}, `${data.metrics[metric].name} ${figure(pair.score(metric))}`));
  if (!pair.isPicked(stressed)) facts.push(html("span", {}, "not picked"));
  const ids = pair.ids.map(([name, id]) => html("span", { class: "id" }, `${name} `, html("bdi", {}, id)));
  return html("p", { class: "note facts under" }, ...facts, ...labels, ...ids, html("span", { class: "place" }, pair.place));
}

// The legend of a list that marks these `changes`.
function drawKey(target, changes) {
  const original = items[0].source === null ? "reference" : "source";
  const meanings = { fault: "Words at fault", lost: `Only in the ${original}`, added: "Only in the prediction" };
  const used = data.finder === null ? changes : ["fault", ...changes];
  target.replaceChildren("Marks:", ...used.map((kind) => html("span", { class: kind }, meanings[kind])));
  target.hidden = !used.length;
}
