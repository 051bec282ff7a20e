// One account, the portfolio's or a market's: its figures, months and charts.
const MONTHS = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];
const [TIME, EQUITY, DRAWDOWN, POSITION, HELD_EQUITY, HELD_DRAWDOWN, CLOSE] = Array(7).keys();
const ACCOUNT_CHARTS = ["equity", "drawdown", "price"];

function showFigures(summaries) {
  const periods = PERIODS.filter((period) => summaries[period]);
  const across = (cells) => periods.flatMap((period) => cells(summaries[period], period));
  const headings = [
    [element("th"), ...across((summary, period) =>
      element("th", { colspan: 2, class: period }, capital(period),
        element("div", { class: "aside" }, span(summary, summary))))],
    [element("th"),
      ...across((_, period) => ["champion", "buy-and-hold"].map((name) => element("th", { class: period }, name)))],
  ];
  fillTable(byId("figures"), headings, data.figures.map(({ key, label }) =>
    element("tr", { "data-figure": key }, element("th", {}, capital(label)), across((summary, period) => [
      element("td", { class: period }, figure(summary, key)),
      element("td", { class: `${period} muted` }, figure(summary.buy_and_hold, key)),
    ]))));
  byId("figures").parentNode.scrollLeft = byId("figures").scrollWidth; // on a phone, the test period shows first
}

// A month that two periods share compounds both parts, and is marked as the earlier.
function showMonths(account) {
  const months = new Map();
  for (const { period, months: parts } of account.periods)
    for (const [month, log] of parts)
      months.set(month,
        { period: months.get(month)?.period ?? period, log: (months.get(month)?.log ?? 0) + (log ?? -Infinity) });
  const sizes = [...months.values()].map(({ log }) => Math.abs(log)).filter(isFinite).sort((a, b) => a - b);
  const large = sizes[Math.floor(0.95 * sizes.length)] || 1;
  const text = (log) => (log > 7 ? `×${fromLog(log, 2)}` : decimal(100 * Math.expm1(log), 1));
  function cell(month) {
    if (!month) return element("td");
    const strength = 55 * Math.min(1, Math.abs(month.log) / large);
    const style = `background: color-mix(in srgb, var(--${tone(month.log) ?? "card"}) ${strength}%, transparent)`;
    return element("td", { class: month.period, title: month.period, style }, text(month.log));
  }
  const years = [...new Set([...months.keys()].map((month) => Math.floor(month / 12)))];
  fillTable(byId("months"), [["", ...MONTHS, "Year"].map((name) => element("th", {}, name))], years.map((year) => {
    const own = MONTHS.map((_, month) => months.get(12 * year + month));
    const log = own.reduce((sum, month) => sum + (month?.log ?? 0), 0);
    return element("tr", {}, element("th", {}, year), own.map(cell),
      element("td", { class: `total ${tone(log) ?? ""}` }, text(log)));
  }));
}

const rangeOf = (rows) => [rows[0][TIME], rows.at(-1)[TIME]];
let zoomRanges = new Map(), zooming = false;

function zoomAccounts(range) {
  if (zooming) return;
  zooming = true;
  zoomCharts(ACCOUNT_CHARTS, range);
  press(byId("zooms"), [...zoomRanges].find(([, own]) => String(own) === String(range))?.[0]);
  zooming = false;
}

// An empty row between two periods keeps their lines apart.
function drawAccountChart(id, account, values, describe, spec) {
  const rows = account.periods.flatMap(({ period, rows: own }, i) => [
    ...(i > 0 ? [{ period, row: own[0], isGap: true }] : []),
    ...own.map((row) => ({ period, row })),
  ]);
  drawChart(id, {
    rows: rows.map(({ row, isGap }) => [row[TIME], ...values(row).map((value) => (isGap ? NaN : value))]),
    describe: (i) => [`${moment(rows[i].row[TIME])} · ${rows[i].period}`, describe(rows[i].row)],
    bands: account.periods.map(({ period, rows: own }) => ({
      from: rangeOf(own)[0],
      to: rangeOf(own)[1],
      colour: { train: "card", validation: "band", test: "test" }[period],
      label: id === "equity" && capital(period),
    })),
    x: TIME_AXIS,
    y: LOG_AXIS,
    onZoom: zoomAccounts,
    ...spec,
  });
}

function showPrice(account) {
  const own = trades.filter((trade) => trade.market === account.market);
  fill(byId("price-title"), run.markets.length > 1 ? `Price and trades of ${account.market}` : "Price and trades");
  drawAccountChart("price", account, (row) => [Math.log(row[CLOSE])],
    (row) => [["close", price(row[CLOSE])], ...describeTrade(own, row[TIME])], {
      lines: [{ name: "close", colour: "held", options: { strokeWidth: 1, plotter: tradePlotter(own) } }],
      keys: [{ name: "long", colour: "own", symbol: "▲" }, { name: "short", colour: "other", symbol: "▼" },
        { name: "won", colour: "gain" }, { name: "lost", colour: "loss" }],
    });
}

function showAccount(index) {
  const account = data.accounts[index], held = { name: "buy-and-hold", colour: "held", options: { strokeWidth: 1 } };
  zooming = true;
  drawAccountChart("equity", account, (row) => [row[HELD_EQUITY], row[EQUITY]],
    (row) => [["champion", fromLog(row[EQUITY], 5)], ["buy-and-hold", fromLog(row[HELD_EQUITY], 5)],
      ["position", row[POSITION]]],
    { lines: [held, { name: "champion", colour: "own" }] });
  drawAccountChart("drawdown", account, (row) => [row[HELD_DRAWDOWN], row[DRAWDOWN]],
    (row) => [["champion", percent(row[DRAWDOWN])], ["buy-and-hold", percent(row[HELD_DRAWDOWN])]], {
      lines: [held, { name: "champion", colour: "loss", options: { fillGraph: true, strokeWidth: 1 } }],
      y: { ...PERCENT_AXIS, pixelsPerLabel: 20 },
      options: { yRangePad: 4, includeZero: true },
    });
  showPrice(account.market === null ? data.accounts[1] : account);
  zooming = false;
  const ranges = account.periods.map(({ period, rows }) => [period, rangeOf(rows)]);
  zoomRanges = new Map([["all", [ranges[0][1][0], ranges.at(-1)[1][1]]], ...ranges]);
  fillTabs(byId("zooms"), [...zoomRanges.keys()], (name) => zoomAccounts(zoomRanges.get(name)));
  zoomAccounts(zoomRanges.get("all"));
  fill(byId("equity-note"), "Each period starts flat, at 1. The scale is logarithmic.",
    " Drag or pinch to zoom, and double-click to go back.",
    account.periods.some(({ bars, rows }) => rows.length < bars) &&
      " Long periods are thinned to their peaks and troughs.");
  byId("market").value = index;
  showFigures(run.markets.find(({ market }) => market === account.market) ?? run);
  showMonths(account);
}

function zoomToTrade(trade) {
  const index = data.accounts.findIndex(({ market }) => market === trade.market);
  const summary = run.markets.find(({ market }) => market === trade.market)[trade.period];
  const bar = (Date.parse(summary.last_time) - Date.parse(summary.first_time)) / summary.bars;
  const margin = Math.max(trade.length / 2, 20 * bar);
  showAccount(index);
  zoomAccounts([trade.entry - margin, trade.exit + margin]);
  byId("price").scrollIntoView({ block: "center" });
}

