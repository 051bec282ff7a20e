// The report, section by section.
const FINDINGS = { edge: "Edge", "no-edge": "No edge", inconclusive: "Inconclusive", untested: "Untested" };

const stat = (attributes, label, value, aside) =>
  element("div", attributes, element("div", { class: "label" }, label), element("div", { class: "value" }, value),
    aside && element("div", { class: "aside" }, aside));

function showHeader() {
  const names = run.markets.map((each) => each.market), periods = PERIODS.map((name) => run[name]).filter(Boolean);
  const markets = names.length > 3 ? `${names[0]} and ${names.length - 1} more` : names.join(", ");
  const { islands, population, positions, fee } = run.settings;
  document.title = plain(`${run.name ?? markets} · evotrade run ${run.run_id}`);
  fill(byId("title"), run.name ?? markets);
  fill(byId("subtitle"), [
    `Run ${run.run_id}`,
    data.fold && `fold ${data.fold} of run ${data.parent_run_id}`,
    run.status !== "finished" && run.status,
    run.name && markets,
    periods.length && span(periods[0], periods.at(-1)),
    `${counted(run.generations, "generation")} of ${count(islands * population)} networks`,
    positions,
    `fee ${significant(1e4 * fee, 4)} bp`,
  ].filter(Boolean).join(" · "));
}

const evidenceOf = (e) => [
  [e.p_value, "p-value of the timing", significant(e.p_value, 2), `an edge needs ${significant(e.level, 2)}`],
  [e.sharpe_low, "Test Sharpe ratio", `${decimal(e.sharpe_low)} to ${decimal(e.sharpe_high)}`, "a 95% interval"],
  [e.probabilistic_sharpe, "Probabilistic Sharpe", percent(e.probabilistic_sharpe), "that the ratio is above 0"],
  [e.detectable_sharpe, "Detectable Sharpe", decimal(e.detectable_sharpe), "the least this test finds"],
  [e.break_even_fee, "Break-even fee", `${decimal(1e4 * e.break_even_fee)} bp`, "a fill, to erase the profit"],
  [e.deflated_sharpe, "Deflated Sharpe", percent(e.deflated_sharpe),
    `in training, of ${count(e.networks_tried)} tried`],
].filter(([value]) => exists(value)).map(([, ...texts]) => stat({}, ...texts));

const furtherVerdict = (title, test) =>
  test && element("p", { class: `further ${test.verdict}` }, element("b", {}, `${title}: `),
    element("span", { class: "finding" }, `${FINDINGS[test.verdict]}. `), test.reason);

function showVerdict() {
  const evidence = evidenceOf(run.evidence);
  byId("verdict").className = run.verdict;
  fill(byId("verdict"),
    element("div", { class: "label" }, "Verdict"),
    element("h2", { class: "finding" }, FINDINGS[run.verdict]),
    element("p", { class: "reason" }, run.reason),
    evidence.length > 0 && element("div", { class: "evidence" }, evidence),
    furtherVerdict("Permutation test", run.permutation_test),
    furtherVerdict("Walk forward", run.walk_forward));
}

// The headline is the last period that the run has, under that period's name.
function showTiles() {
  const period = PERIODS.filter((name) => run[name]).pop(), summary = run[period];
  fill(byId("tiles"), ["total_return", "cagr", "sharpe", "max_drawdown", "trades", "exposure"].map((key) => {
    const aside =
      key === "trades" ? `${figure(summary, "win_rate")} won` : `buy-and-hold ${figure(summary.buy_and_hold, key)}`;
    const { label } = data.figures.find((each) => each.key === key);
    return stat({ class: "tile", "data-figure": key }, `${capital(period)} ${label}`, figure(summary, key), aside);
  }));
}

function showResults() {
  const market = byId("market");
  fill(market, data.accounts.map((account, value) =>
    element("option", account.periods.length ? { value } : { value, disabled: "" }, account.market ?? "Portfolio")));
  market.hidden = data.accounts.length === 1;
  market.onchange = () => {
    showAccount(+market.value);
    listTrades({ market: data.accounts[market.value].market });
  };
  showTiles();
  setUpTrades();
  showAccount(0);
  listTrades({});
}

function showPermutations({ statistics, evidence, p_value: pValue }) {
  const real = evidence.statistic, found = statistics.filter(exists), ends = [...found, real ?? found[0] ?? 0];
  const low = ends.reduce((a, b) => Math.min(a, b)), high = ends.reduce((a, b) => Math.max(a, b));
  const bins = Math.min(60, Math.max(12, Math.round(2 * Math.sqrt(found.length)))), step = (high - low || 1) / bins;
  const rows = Array.from({ length: bins + 4 }, (_, i) => [low + (i - 1.5) * step, 0]);
  for (const value of found) rows[2 + Math.min(bins - 1, Math.floor((value - low) / step))][1]++;
  const period = run.validation ? "validation" : "training";
  fill(byId("permutations-note"),
    `The champion's ${period} fitness in each of ${count(statistics.length)} searches; `,
    `p = ${significant(pValue, 2)}.`,
    found.length < statistics.length && ` ${count(statistics.length - found.length)} had no fitness, and rank last.`);
  drawChart("histogram", {
    rows,
    lines: [{ name: "shuffled histories", colour: "held", symbol: "■", options: { plotter: drawBars } }],
    describe: (i) =>
      [`${decimal(rows[i][0] - step / 2)} to ${decimal(rows[i][0] + step / 2)}`, [["histories", rows[i][1]]]],
    mark: exists(real) && { at: real, label: `real history ${decimal(real)}` },
    x: NUMBER_AXIS,
    y: { ...WHOLE_AXIS, valueRange: [0, 1.2 * Math.max(1, ...rows.map((row) => row[1]))] },
    options: { yRangePad: 0 },
  });
}

function showWalk({ folds, test, anchored }) {
  const rows = data.walk, keys = ["trades", "total_return", "sharpe", "max_drawdown"];
  fill(byId("walk-note"),
    `The test periods of ${counted(folds.length, anchored ? "anchored fold" : "rolling fold")}, end to end.`);
  drawChart("walk-equity", {
    rows: rows.map((row) => [row[TIME], row[EQUITY]]),
    lines: [{ name: "equity", colour: "own" }],
    describe: (i) =>
      [moment(rows[i][TIME]), [["equity", fromLog(rows[i][EQUITY], 5)], ["drawdown", percent(rows[i][DRAWDOWN])]]],
    bands: folds.filter((fold) => fold.test).map(({ fold, test: own }) => ({
      from: Date.parse(own.first_time), to: Date.parse(own.last_time), colour: fold % 2 ? "test" : "card",
      label: `Fold ${fold}`,
    })),
    x: TIME_AXIS,
    y: LOG_AXIS,
  });
  const row = (attributes, names, summary) =>
    element("tr", attributes, [...names, span(summary, summary), ...keys.map((key) => figure(summary, key)),
      figure(summary.buy_and_hold, "total_return")].map((text) => element("td", {}, text)));
  const headings =
    ["Fold", "Run", "Trained", "Tested", "Trades", "Return", "Sharpe ratio", "Max drawdown", "Buy-and-hold"];
  fillTable(byId("folds"), [headings.map((name) => element("th", {}, name))], [
    ...folds.filter((fold) => fold.test).map((fold) =>
      row({}, [fold.fold, fold.run_id, span(fold.train, fold.train)], fold.test)),
    row({ class: "total" }, ["Joined", "", ""], test),
  ]);
}

function showSearch(rows) {
  const describe = (i) => [`Generation ${count(rows[i][0])}`, [["best in training", decimal(rows[i][1])],
    ["best in validation", decimal(rows[i][3])], ["mean in training", decimal(rows[i][2])], ["species", rows[i][4]]]];
  const shared = { describe, x: { ...WHOLE_AXIS, pixelsPerLabel: 50 }, options: { drawPoints: rows.length < 20 } };
  drawChart("fitness", {
    ...shared,
    rows: rows.map(([generation, best, mean, validation]) => [generation, mean, validation, best]),
    lines: [{ name: "mean in training", colour: "held" }, { name: "best in validation", colour: "other" },
      { name: "best in training", colour: "own" }],
    mark: run.champion && { at: run.champion.generation, label: "champion" },
    y: NUMBER_AXIS,
  });
  drawChart("species", {
    ...shared,
    rows: rows.map((row) => [row[0], row[4]]),
    lines: [{ name: "on all islands", colour: "own", options: { fillGraph: true, stepPlot: true } }],
    y: { ...WHOLE_AXIS, valueRange: [0, 1.15 * Math.max(...rows.map((row) => row[4]))] },
    options: { ...shared.options, yRangePad: 0 },
  });
}

function showChampion(network) {
  const links = network.nodes.reduce((sum, node) => sum + node.links.length, 0);
  const hidden = network.nodes.filter((node) => !node.output).length;
  fill(byId("champion-note"),
    `From generation ${count(run.champion.generation)}: ${counted(network.inputs.length, "input")}, `,
    `${counted(hidden, "hidden node")} and ${counted(links, "connection")}. The largest output decides. `,
    "Blue weights are positive and orange ones negative; [t-3] is three bars ago.");
  drawNetwork(network);
  addEventListener("resize", () => drawNetwork(network));
}

function showOrigin() {
  fill(byId("command"), data.command);
  fill(byId("settings"), Object.entries(run.settings).map(([name, value]) =>
    element("div", {}, element("dt", {}, name.replaceAll("_", "-")), element("dd", {}, String(value ?? "none")))));
  fill(byId("footer"), `Trained by evotrade ${data.version} on ${data.created.slice(0, 10)}. Times are in UTC.`);
}

// Sections are hidden first, since a chart takes the width that it finds.
const OPTIONAL_SECTIONS = [
  [".results", data.accounts, showResults],
  ["#permutations", run.permutation_test, showPermutations],
  ["#walk", data.walk?.length && run.walk_forward, showWalk],
  ["#search", data.generations.length && data.generations, showSearch],
  ["#champion", data.network, showChampion],
];
for (const [selector, content] of OPTIONAL_SECTIONS)
  for (const section of document.querySelectorAll(selector)) section.hidden = !content;
showHeader();
showVerdict();
showOrigin();
for (const [, content, show] of OPTIONAL_SECTIONS) if (content) show(content);
