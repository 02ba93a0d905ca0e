const colour = (index) => (data.systems[index].baseline ? "baseline" : `c${index % 10}`);
const figure = (value) => (value === null ? "-" : value.toFixed(data.digits));
const metricAt = (name) => data.metrics.findIndex((metric) => metric.name === name);

function offerMetrics(id, chosen, onChange) {
  $(id).append(...data.metrics.map((metric, index) => html("option", { value: index }, metric.title)));
  $(id).value = chosen;
  $(id).addEventListener("change", onChange);
}

function extent(values) {
  let low = Infinity, high = -Infinity;
  for (const value of values) if (value !== null) [low, high] = [Math.min(low, value), Math.max(high, value)];
  return low < high ? [low, high] : low === high ? [low - 0.5, high + 0.5] : [0, 1];
}

function ticks([low, high]) {
  const rough = (high - low) / 5, power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((multiple) => multiple * power >= rough), found = [];
  for (let at = Math.ceil(low / step); at * step <= high + step / 1e6; at++) found.push(+(at * step).toPrecision(10));
  return found;
}

const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);

// The worse end of the metric lies at `from`.
function axis(metric, from, to) {
  const [low, high] = extent(data.systems.flatMap(({ scores }) => [scores[metric].score, ...(scores[metric].ci ?? [])]));
  const range = [low - (high - low) * 0.08, high + (high - low) * 0.08];
  return { ticks: ticks(range), at: data.metrics[metric].higher ? scale(range, from, to) : scale(range, to, from) };
}

function drawPlot() {
  const across = +$("plot-x").value, up = +$("plot-y").value, width = $("plot").clientWidth, height = 320;
  const [left, right, top, bottom] = [58, width - 12, 10, height - 42];
  const x = axis(across, left, right), y = axis(up, bottom, top), [xTitle, yTitle] = [across, up].map((at) => data.metrics[at].title);
  const title = `${yTitle} against ${xTitle}`.replace(/ [↑↓]/g, "");
  const line = (kind, x1, y1, x2, y2) => svg("line", { class: kind, x1, y1, x2, y2 });
  const label = (text, attributes) => svg("text", { "text-anchor": "middle", ...attributes }, String(text));
  const points = data.systems.flatMap(({ name, scores }, index) => {
    const one = scores[across], other = scores[up];
    if (one.score === null || other.score === null) return [];
    const cx = x.at(one.score), cy = y.at(other.score);
    return svg("g", { class: colour(index) },
      svg("title", {}, `${name}: ${figure(other.score)}, ${figure(one.score)}`),
      ...(one.ci ? [line("whisker", x.at(one.ci[0]), cy, x.at(one.ci[1]), cy)] : []),
      ...(other.ci ? [line("whisker", cx, y.at(other.ci[0]), cx, y.at(other.ci[1]))] : []),
      svg("circle", { cx, cy, r: 8 }), label(index + 1, { class: "number", x: cx, y: cy + 4 }));
  });
  $("plot-title").textContent = title;
  $("plot").replaceChildren(svg("svg", { height, role: "img", "aria-label": title },
    ...x.ticks.flatMap((tick) => [line("rule", x.at(tick), top, x.at(tick), bottom), label(tick, { x: x.at(tick), y: bottom + 16 })]),
    ...y.ticks.flatMap((tick) => [line("rule", left, y.at(tick), right, y.at(tick)), label(tick, { x: left - 6, y: y.at(tick) + 4, "text-anchor": "end" })]),
    label(xTitle.slice(0, -2), { x: (left + right) / 2, y: height - 6 }),
    label(yTitle.slice(0, -2), { transform: `translate(12 ${(top + bottom) / 2}) rotate(-90)` }),
    ...points));
}

function drawSpread() {
  const BINS = 40, metric = +$("spread-metric").value, width = $("spread").clientWidth;
  const range = extent(data.systems.flatMap((system) => system.segments[metric]));
  const x = scale(range, 14, width - 14), bin = scale(range, 0, BINS), step = (width - 28) / BINS;
  const height = Math.max(22, Math.min(90, 300 / data.systems.length - 18));
  const rows = data.systems.map((system, index) => {
    const counts = new Array(BINS).fill(0);
    for (const value of system.segments[metric]) if (value !== null) counts[Math.min(BINS - 1, Math.floor(bin(value)))]++;
    const tallest = Math.max(...counts);
    const bars = counts.flatMap((count, at) => {
      const size = Math.max(1, (height * count) / tallest);
      return count ? svg("rect", { x: 14 + at * step, y: height - size, width: step - 1, height: size }, svg("title", {}, `${count} pairs`)) : [];
    });
    return html("div", { class: colour(index) }, system.name,
      svg("svg", { height, role: "img", "aria-label": `Histogram for ${system.name}` },
        svg("line", { class: "rule", x1: 14, x2: width - 14, y1: height, y2: height }), ...bars));
  });
  const marks = ticks(range).map((tick) => svg("text", { x: x(tick), y: 14, "text-anchor": "middle" }, String(tick)));
  $("spread").replaceChildren(...rows, svg("svg", { height: 20 }, ...marks));
}

const upward = metricAt("relevance") < 0 ? data.sort : metricAt("relevance");
offerMetrics("plot-y", upward, drawPlot);
offerMetrics("plot-x", [metricAt("self-bleu"), 0, 1].find((at) => at !== upward && data.metrics[at]) ?? 0, drawPlot);
offerMetrics("spread-metric", data.sort, drawSpread);
$("legend").append(...data.systems.map(({ name }, index) => html("li", { class: colour(index) }, html("b", {}, `${index + 1} `), name)));
addEventListener("resize", () => (drawPlot(), drawSpread()));
drawPlot();
drawSpread();
