// The columns of report_data.py as objects. A text is {text, lang, dir}.
const NO_PROBLEMS = [];
const texts = data.texts.map((text, at) => ({ text, ...data.writings[data.writingOfText[at]] }));

const items = data.items.map(([source, references], number) => ({
  number,
  source: source === null ? null : texts[source],
  references: references.map((text) => texts[text]),
}));

// One prediction of one run.
class Pair {
  constructor(run, index) {
    this.run = run;
    this.index = index;
    this.item = items[run.item[index]];
    this.source = this.item.source;
    this.prediction = texts[run.prediction[index]];
    this.problems = run.problems[index] ?? NO_PROBLEMS;
  }

  // A document's aligned parts. Like a pair, each has a source, a prediction and problems.
  get parts() {
    return (this.run.parts[this.index] ?? []).map((part, at) => (
      { ...part, number: at + 1, source: texts[part.source], prediction: texts[part.prediction] }));
  }

  // Such as "preds.txt, line 3".
  get place() {
    return `${data.files[this.run.file[this.index]]} ${this.run.line[this.index]}`;
  }

  // Pairs of a column's name and this row's id in it.
  get ids() {
    return this.run.ids.map(([name, cells]) => [name, cells[this.index]]).filter(([, id]) => id);
  }

  score(metric) {
    return this.run.scores[metric][this.index];
  }

  isPicked(metric) {
    return !this.run.unpicked[metric].has(this.index);
  }

  // Whether it is part of the metric's score.
  counts(metric) {
    return this.score(metric) !== null && this.isPicked(metric);
  }

  // The values of the menu of problems that find it.
  get kinds() {
    if (data.finder === null || this.score(data.finder) === null) return [];
    return this.problems.length ? ["any", ...this.problems.map((problem) => problem.kind)] : ["none"];
  }
}

const runs = data.rows.flatMap(({ name, baseline, system, group, runs }, row) => runs.map((columns, at) => {
  const run = { ...columns, row, baseline, system, group, number: runs.length > 1 ? at + 1 : null };
  run.name = run.number ? `${name}, run ${run.number}` : name;
  run.unpicked = columns.unpicked.map((indexes) => new Set(indexes));
  run.pairs = run.prediction.map((_, index) => new Pair(run, index));
  return run;
}));

const systemNames = data.systems.map(({ name, baseline }) => (baseline ? `${name} (baseline)` : name));
const groupNames = data.groups.map((group) => group || "(blank)");
// A score with its sign turned so that more is better.
const merit = (score, metric) => (data.metrics[metric].higher ? score : -score);
