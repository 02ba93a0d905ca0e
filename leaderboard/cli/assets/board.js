// A first click puts the best first. A missing figure always comes last.
function sortBy(head) {
  const table = head.closest("table"), column = head.cellIndex, was = head.getAttribute("aria-sort");
  const order = was ? (was === "ascending" ? -1 : 1) : +head.dataset.order;
  const compare = column ? (one, other) => one - other : (one, other) => one.localeCompare(other);
  const rows = [...table.tBodies[0].rows].sort((...pair) => {
    const [one, other] = pair.map((row) => row.cells[column].dataset.value);
    return one === undefined || other === undefined ? (one === undefined) - (other === undefined) : order * compare(one, other);
  });
  table.tBodies[0].append(...rows);
  for (const each of head.parentNode.cells) each.removeAttribute("aria-sort");
  head.setAttribute("aria-sort", order > 0 ? "ascending" : "descending");
}

for (const head of document.querySelectorAll(".ranks thead th")) {
  head.replaceChildren(html("button", {}, ...head.childNodes));
  head.addEventListener("click", () => sortBy(head));
  if (head.cellIndex === 1) head.setAttribute("aria-sort", "ascending");
}

// A plot is drawn whenever its width changes, as it does when the board comes back in place of an entry.
for (const [suite, table] of Object.entries(data.plots)) {
  const plot = $(suite).querySelector(".plot");
  let drawnWidth = 0;
  const draw = () => {
    if (!plot.clientWidth || plot.clientWidth === drawnWidth) return;
    drawnWidth = plot.clientWidth;
    scatter(plot, table, 0, 1);
  };
  draw();
  new ResizeObserver(draw).observe(plot);
  $(suite).querySelector(".legend").replaceChildren(...legend(table.systems));
}

const boardTitle = document.title;
function showTarget() {
  const target = $(location.hash.slice(1));
  const steps = target?.closest("details");
  if (steps) {
    steps.open = true;
    steps.scrollIntoView();
  }
  const entry = target?.closest(".entry");
  document.title = entry ? `${entry.querySelector("h2").textContent} · ${boardTitle}` : boardTitle;
}
addEventListener("hashchange", showTarget);
showTarget();
