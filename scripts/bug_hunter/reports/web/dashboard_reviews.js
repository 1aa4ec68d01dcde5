"use strict";
// The review metrics: totals, charts by week, and the same figures as tables.

const DAY = 86_400_000;
const MOST_TICKS = 6;
const SHORTEST_SPAN = 5 * 7 * DAY; // or one week's bar would fill its chart

// Series differ in pattern or marker as well as in colour.
const PATTERNS = ["", "/", "."];
const MARKERS = ["circle", "diamond", "square"];
const DASHES = ["solid", "dash", "dot"];
const CHARTS = [
  {
    title: "Findings, by what became of them",
    bars: { "Accepted or fixed": "accepted", Rejected: "rejected", Open: "open" },
  },
  {
    title: "Rates",
    axis: { tickformat: ".0%", dtick: 0.25, range: [-0.05, 1.05] },
    lines: {
      Resolved: "resolution_rate",
      "False positives": "false_positive_rate",
      "Gate blocks": "block_rate",
    },
  },
  { title: "Median hours to fix", lines: { "Time to fix": "median_hours_to_fix" } },
  {
    title: "Cost of models",
    axis: { tickformat: "$,.2f", rangemode: "nonnegative" },
    bars: { Cost: "cost" },
  },
];
const COLUMNS = [
  ["Reported", "reported"],
  ["Accepted", "accepted"],
  ["Rejected", "rejected"],
  ["Resolved", "resolution_rate"],
  ["False positives", "false_positive_rate"],
  ["Time to fix", "median_hours_to_fix"],
];
const WEEK_COLUMNS = [
  ["Reviews", "reviews"],
  ...COLUMNS,
  ["Gate blocks", "block_rate"],
  ["Cost", "cost"],
];

/** Whatever needs rounding comes as the text that `bug-hunter metrics` prints. */
const textOf = (row, key) => row.text[key] ?? number(row[key]);

/** The Monday of an ISO week such as "2026-W53". Week 1 is the one that holds 4 January. */
function mondayOf(name) {
  const [year, week] = name.split("-W").map(Number);
  const fourth = new Date(Date.UTC(year, 0, 4));
  return fourth.getTime() + ((week - 1) * 7 - ((fourth.getUTCDay() + 6) % 7)) * DAY;
}

function figuresOf({ total, threshold }) {
  const figure = (name, value, note) =>
    el("div", el("dt.label", name), el("dd", el("b", value), el("span.soft", note)));
  const { text } = total;
  const unpriced = total.unpriced && `and ${plural(total.unpriced, "run")} of unknown price`;
  const decided = number(total.accepted + total.rejected);
  return el(
    "dl.panel.wide.figures",
    figure("Reviews", number(total.reviews), `${number(total.incomplete)} incomplete`),
    figure("Resolved", text.resolution_rate, `of ${plural(total.reported, "finding")}`),
    figure("False positives", text.false_positive_rate, `of ${decided} decided`),
    figure("Gate blocks", text.block_rate, `of ${plural(total.gated, "gated review")}`),
    figure("Time to fix", text.median_hours_to_fix, `median of ${number(total.fixed)}`),
    figure("Cost", text.cost, unpriced || plural(total.tokens, "token")),
    threshold && figure("Best threshold", threshold.best, `now ${threshold.current}`),
  );
}

function tableOf(name, records, columns) {
  const head = el(
    "tr",
    el("th", capital(name)),
    columns.map(([title]) => el("th.number", title)),
  );
  const row = (record) =>
    el(
      "tr",
      el("th", { scope: "row" }, record.name),
      columns.map(([, key]) => el("td.number", textOf(record, key))),
    );
  const table = el("table", el("thead", head), el("tbody", records.map(row)));
  return (
    records.length &&
    el("section.panel.wide", el("h2", `By ${name}`), el("div.scrolls", { tabIndex: 0 }, table))
  );
}

function tracesOf({ bars, lines }, weeks) {
  const x = weeks.map((week) => new Date(mondayOf(week.name)).toISOString().slice(0, 10));
  return Object.entries(bars ?? lines).map(([name, key], n) => {
    const shared = {
      name,
      x,
      y: weeks.map((week) => week[key]),
      customdata: weeks.map((week) => textOf(week, key)),
      hovertemplate: "%{customdata}",
    };
    const color = theme.series[n];
    if (lines) {
      const marker = { symbol: MARKERS[n], size: 8 };
      return {
        ...shared,
        mode: "lines+markers",
        cliponaxis: false,
        marker,
        line: { color, dash: DASHES[n] },
      };
    }
    const pattern = {
      shape: PATTERNS[n],
      fillmode: "overlay",
      fgcolor: theme.card,
      size: 6,
      solidity: 0.2,
    };
    return { ...shared, type: "bar", width: 5 * DAY, marker: { color, pattern } };
  });
}

function drawChart(target, chart, weeks) {
  const last = mondayOf(weeks.at(-1).name);
  const first = Math.min(mondayOf(weeks[0].name), last - SHORTEST_SPAN);
  const traces = tracesOf(chart, weeks);
  const layout = plotLayout({
    margin: { t: 26, r: 8, b: 26, l: 48 },
    barmode: "stack",
    hovermode: "x unified",
    showlegend: traces.length > 1,
    legend: { orientation: "h", traceorder: "normal", x: 0, y: 1, yanchor: "bottom" },
    xaxis: {
      type: "date",
      range: [first - 5 * DAY, last + 5 * DAY].map((time) => new Date(time).toISOString()),
      tick0: traces[0].x[0],
      dtick: 7 * DAY * Math.ceil((last - first + DAY) / (7 * DAY * MOST_TICKS)),
      tickformat: "%-d %b",
      hoverformat: "Week of %-d %b %Y",
      showgrid: false,
      fixedrange: true,
    },
    yaxis: {
      rangemode: "tozero",
      gridcolor: theme.line,
      zeroline: false,
      fixedrange: true,
      ...chart.axis,
    },
  });
  Plotly.newPlot(target, traces, layout, PLOT_CONFIG);
}

function drawReviews() {
  const { weeks, reviewers, rules } = DATA.metrics;
  const view = byId("reviews-view");
  view.querySelectorAll(".chart").forEach((chart) => Plotly.purge(chart));
  if (!weeks.length) {
    fill(view, el("p.panel.wide", prose("No review is remembered yet. Run `bug-hunter review`.")));
    return;
  }
  const charts = CHARTS.filter(({ bars, lines }) =>
    Object.values(bars ?? lines).some((key) =>
      weeks.some((week) => (bars ? week[key] : week[key] !== null)),
    ),
  );
  const targets = charts.map(({ title }) =>
    el("div.chart", {
      role: "img",
      ariaLabel: `${title}, by week. The table below has the figures.`,
    }),
  );
  fill(
    view,
    figuresOf(DATA.metrics),
    charts.map(({ title }, n) => el("section.panel", el("h2", title), targets[n])),
    tableOf("week", [...weeks].reverse(), WEEK_COLUMNS),
    tableOf("reviewer", reviewers, COLUMNS),
    tableOf("rule", rules, COLUMNS),
  );
  charts.forEach((chart, n) => drawChart(targets[n], chart, weeks));
}
