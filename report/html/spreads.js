// Draws the share of each subject's runs that had finished by each time.
"use strict";

function drawSpreads(figure) {
  const entries = [...figure.querySelectorAll(".key > span")];
  const spreads = entries.map(dataIn);
  const colors = entries.map((entry, i) => (entry.firstChild.style.background = colour(`series-${i % 6}`)));
  const finishes = spreads.flatMap((spread, i) => spread.completions.map((at) => [at, i]));
  finishes.sort((a, b) => a[0] - b[0]);
  const counts = spreads.map(() => 0);
  const row = (at) => [at, ...counts.map((count, i) => (100 * count) / spreads[i].runs)];
  const rows = [row(0)];
  for (const [at, i] of finishes) {
    counts[i] += 1;
    rows.push(row(at));
  }
  const timeouts = spreads.filter((s) => s.completions.length < s.runs).map((s) => s.timeout);
  const end = largest([...timeouts, rows.at(-1)[0] * 1.02]);
  rows.push(row(end));
  const options = { labels: ["time", ...spreads.map((_, i) => `spread ${i}`)], colors, stepPlot: true, strokeWidth: 2 };
  new Plot(figure, new Zoom([0, end], figure.querySelector(".key")), {
    label: "Chart of the share of runs that had finished by each time",
    times: rows.map(([at]) => at),
    describe: (index) => [
      timeText(rows[index][0]),
      ...entries.map((entry, i) => `${entry.children[1].textContent}: ${plain(rows[index][i + 1])}%`),
    ],
    panels: [{ size: "", quantity: "runs finished", units: [["%", 1]], rows, top: () => 95, options }],
  });
}
