// Draws the page's charts with dygraphs, from the numbers that html_writer.cpp writes.
"use strict";

const colour = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const dataIn = (element) => JSON.parse(element.querySelector("script").textContent);
const largest = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const plain = (number) => number.toLocaleString("en", { maximumFractionDigits: 6 });
// Every chart on the page. What is added here is removed before the next drawing.
const charts = [];

function add(parent, tag, className, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = `${className} drawn`;
  element.textContent = text;
  return element;
}

// `describe(values, x)` gives the lines shown on hover, as text.
function addChart(parent, className, rows, unit, describe, options) {
  const holder = add(add(parent, "div", `chart ${className}`), "div", "");
  const chart = new Dygraph(holder, rows, {
    xlabel: `time (${unit.name})`,
    xLabelHeight: 16,
    yLabelWidth: 16,
    gridLineColor: colour("rule"),
    axisLineColor: colour("faint"),
    xRangePad: 4,
    axes: {
      x: { axisLabelFormatter: (x) => plain(x / unit.size), pixelsPerLabel: 60 },
      y: { axisLabelFormatter: (y) => plain(y / options.yUnit), pixelsPerLabel: 28, axisLabelWidth: 56 },
    },
    legendFormatter: ({ x, series }) => {
      const lines = document.createDocumentFragment();
      if (x !== undefined) {
        lines.append([`${plain(x / unit.size)} ${unit.name}`, ...describe(series.map((s) => s.y), x)].join("\n"));
      }
      return lines;
    },
    highlightCallback: () => (holder.querySelector(".dygraph-legend").style.visibility = "visible"),
    unhighlightCallback: () => (holder.querySelector(".dygraph-legend").style.visibility = "hidden"),
    ...options.dygraph,
  });
  holder.querySelector(".dygraph-legend").style.visibility = "hidden";
  charts.push(chart);
  return chart;
}

const unitFor = (end) => (end < 2e6 ? { name: "ms", size: 1e3 } : { name: "s", size: 1e6 });

function drawMarks(timeline, context, area, chart) {
  const band = (from, until, top, height) => {
    const left = Math.max(chart.toDomXCoord(from), area.x);
    const right = Math.min(chart.toDomXCoord(until), area.x + area.w);
    if (left <= right) context.rect(left, top, Math.max(right - left, 1.5), height);
  };
  const fill = (name, draw) => {
    context.beginPath();
    draw();
    context.fillStyle = colour(name);
    context.fill();
  };
  fill("recovery", () => timeline.recovery.forEach(([from, until]) => band(from, until, area.y, area.h)));
  fill("bad", () => timeline.losses.forEach((at) => band(at, at, area.y, 8)));
  fill("lead", () => timeline.notes.forEach(([at, , isEvent]) => isEvent && band(at, at, area.y + area.h - 8, 8)));
  if (timeline.violation !== null) {
    fill("ink", () => band(timeline.violation, timeline.violation, area.y, area.h));
  }
}

// The lead jumps at an event and then runs down with the clock, as far as zero.
function leadRows(samples) {
  const rows = [];
  let boundary = null;
  let previous = -1;
  for (const [at, , , , start] of samples) {
    if (boundary !== null && boundary > previous && boundary < at) rows.push([boundary, 0]);
    if (start !== boundary) rows.push([at, Math.max((boundary ?? 0) - at, 0)]);
    rows.push([at, Math.max((start ?? 0) - at, 0)]);
    [boundary, previous] = [start, at];
  }
  return rows;
}

// The window's chart and, if the controller shows a boundary, the lead's chart under it.
function addPair(parent, timeline, scale, zoom) {
  const shared = {
    dateWindow: scale.range,
    underlayCallback: (...given) => drawMarks(timeline, ...given),
    drawCallback: zoom,
  };
  const names = ["in flight", "threshold", "window"];
  const inBytes = (values, x) => [
    ...values.flatMap((y, i) => (typeof y === "number" ? [`${names[i]} ${plain(y)} bytes`] : [])).reverse(),
    ...timeline.notes.filter(([at]) => at === x).map(([, text]) => text).slice(-8),
  ];
  const rows = timeline.samples.map(([at, cwnd, ssthresh, flight]) => [at, flight, ssthresh, cwnd]);
  const bytes = scale.bytes < 5e6 ? { name: "kB", size: 1e3 } : { name: "MB", size: 1e6 };
  const pair = [addChart(parent, scale.height, rows, scale.unit, inBytes, {
    yUnit: bytes.size,
    dygraph: {
      ...shared,
      labels: ["time", ...names],
      ylabel: `size (${bytes.name})`,
      colors: ["flight", "threshold", "window"].map(colour),
      series: { window: { strokeWidth: 2 }, threshold: { strokePattern: [4, 3] } },
      stepPlot: true,
      valueRange: [0, scale.bytes * 1.12],
    },
  })];
  if (timeline.lead) {
    const inMilliseconds = ([y]) => [y > 0 ? `boundary ${plain(y / 1e3)} ms ahead` : "boundary not ahead"];
    pair.push(addChart(parent, "low", timeline.lead, scale.unit, inMilliseconds, {
      yUnit: 1e3,
      dygraph: {
        ...shared,
        labels: ["time", "lead"],
        ylabel: "boundary's lead (ms)",
        colors: [colour("lead")],
        valueRange: [0, Math.max(scale.lead, 1e3) * 1.12],
      },
    }));
  }
  return pair;
}

// Axes that fit these timelines between two times. A huge initial threshold must not set them.
function scaleFor(timelines, range, height) {
  const within = (rows) => rows.filter(([at], i) => at <= range[1] && (rows[i + 1]?.[0] ?? at) >= range[0]);
  const most = (pick) => largest(timelines.map((timeline) => largest(pick(timeline))));
  return {
    range,
    height,
    unit: unitFor(range[1]),
    bytes: most((t) => within(t.samples).map(([, cwnd, , flight]) => Math.max(cwnd, flight, 1))),
    lead: most((t) => within(t.lead ?? []).map(([, lead]) => lead)),
  };
}

// Charts that zoom together: dragging in one sets the axes of all.
function addLinked(timelines, range, height) {
  const linked = [];
  let shown = range;
  const zoom = (source, isFirstDrawing) => {
    if (isFirstDrawing || linked.length === 0) return;
    const next = source.isZoomed("x") ? source.xAxisRange() : range;
    if (source.isZoomed("x") && next[0] === shown[0] && next[1] === shown[1]) return;
    shown = next;
    const scale = scaleFor(timelines, next);
    for (const [windowChart, leadChart] of linked) {
      windowChart.updateOptions({ dateWindow: next, valueRange: [0, scale.bytes * 1.12] });
      leadChart?.updateOptions({ dateWindow: next, valueRange: [0, Math.max(scale.lead, 1e3) * 1.12] });
    }
  };
  const scale = scaleFor(timelines, range, height);
  linked.push(...timelines.map((timeline) => addPair(timeline.holder, timeline, scale, zoom)));
}

function addKey(group, timelines) {
  const key = add(group.parentNode, "p", "key");
  group.before(key);
  const has = (column) => timelines.some((t) => t.samples.some((sample) => sample[column] !== null));
  const entries = [
    ["window", "window", true],
    ["threshold", "threshold", has(2)],
    ["flight", "in flight", has(3)],
    ["bad", "loss", true],
    ["lead", "other event", timelines.some((t) => t.notes.some((note) => note[2]))],
    ["recovery", "recovery", true],
    ["ink", "first bad event", timelines.some((t) => t.violation !== null)],
  ];
  for (const [name, text] of entries.filter((entry) => entry[2])) {
    const entry = add(key, "span", "");
    add(entry, "i", "").style.background = colour(name);
    entry.append(text);
  }
  add(key, "span", "", "Drag to zoom, double-click to go back.");
}

function drawTimelines(group) {
  const timelines = [...group.querySelectorAll("figure")]
    .map((figure) => ({ ...dataIn(figure), holder: add(figure, "div", "") }))
    .filter((timeline) => timeline.samples.length > 0);
  if (timelines.length === 0) return;
  for (const timeline of timelines) {
    if (timeline.samples.some((sample) => sample[4] !== null)) timeline.lead = leadRows(timeline.samples);
  }
  addKey(group, timelines);
  const start = Math.min(...timelines.map((timeline) => timeline.samples[0][0]));
  const end = largest(timelines.map((timeline) => timeline.samples.at(-1)[0]));
  addLinked(timelines, [start, Math.max(end, start + 1e3)], "");
  for (const timeline of timelines.filter((t) => t.closeUp)) {
    const [from, until] = timeline.closeUp;
    const unit = unitFor(until);
    add(timeline.holder, "p", "note", `Close-up: ${plain((until - from) / 1e3)} ms from ${plain(from / unit.size)} ${unit.name}`);
    addLinked([timeline], [from, Math.max(until, from + 1)], "low");
  }
}

// The share of each subject's runs that had finished by each time.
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
  const describe = (values) => values.map((y, i) => `${entries[i].children[1].textContent}: ${plain(y)}%`);
  addChart(figure, "", rows, unitFor(end), describe, {
    yUnit: 1,
    dygraph: {
      labels: ["time", ...spreads.map((_, i) => `spread ${i}`)],
      ylabel: "runs finished (%)",
      colors,
      stepPlot: true,
      strokeWidth: 2,
      valueRange: [0, 105],
    },
  });
}

function draw() {
  charts.splice(0).forEach((chart) => chart.destroy());
  document.querySelectorAll(".drawn").forEach((element) => element.remove());
  document.querySelectorAll(".timelines").forEach(drawTimelines);
  document.querySelectorAll(".spreads").forEach(drawSpreads);
  // A scroll bar may have narrowed the page since the first were drawn.
  charts.forEach((chart) => chart.resize());
}

draw();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);
