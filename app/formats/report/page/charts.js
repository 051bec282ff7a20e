// Charts over dygraphs: the page's colours, a tooltip, zoom that is shared, and axes of logarithms.
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
const charts = new Map();

const roundStep = (size) => [1, 2, 5, 10].map((k) => k * 10 ** Math.floor(Math.log10(size))).find((k) => k >= size);

// Round values, on an axis that holds their logarithms.
function logTicker(low, high, pixels) {
  const most = Math.max(3, pixels / 34), decades = (high - low) / Math.LN10, logs = [];
  if (decades < 0.8 && Math.abs(high) < 700) {
    const step = roundStep((Math.exp(high) - Math.exp(low)) / most), first = Math.ceil(Math.exp(low) / step);
    for (let i = 0; i <= most; i++) logs.push(Math.log((first + i) * step));
  } else {
    const factors = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3]].find((each) => decades * each.length <= most) ?? [1];
    const step = Math.max(1, roundStep(decades / most));
    for (let power = Math.floor(low / Math.LN10 / step) * step; power * Math.LN10 <= high; power += step)
      logs.push(...factors.map((factor) => power * Math.LN10 + Math.log(factor)));
  }
  return logs.filter((v) => v >= low && v <= high).map((v) => ({ v, label: fromLog(v, 6) }));
}

// Between single years and decades, dygraphs has no step of its own.
function timeTicker(low, high, pixels, ...rest) {
  const yearOf = (time) => new Date(time).getUTCFullYear(), ticks = [];
  if (high - low < 4 * 365 * DAY) return Dygraph.dateTicker(low, high, pixels, ...rest);
  const step = Math.ceil(roundStep(((yearOf(high) - yearOf(low)) * 60) / pixels));
  for (let year = Math.ceil((yearOf(low - 1) + 1) / step) * step; year <= yearOf(high); year += step)
    ticks.push({ v: new Date(0).setUTCFullYear(year), label: String(year) });
  return ticks;
}

const wholeTicker = (...given) => Dygraph.numericTicks(...given).filter((tick) => Number.isInteger(tick.v));

const LOG_AXIS = { ticker: logTicker };
const NUMBER_AXIS = { axisLabelFormatter: (value) => significant(+value.toFixed(9), 6) };
const WHOLE_AXIS = { ticker: wholeTicker, axisLabelFormatter: count };
const PERCENT_AXIS = { axisLabelFormatter: (value) => `${significant(+(100 * value).toFixed(6), 3)}%` };
const TIME_AXIS = { ticker: timeTicker, axisLabelFormatter: Dygraph.dateAxisLabelFormatter };

function showTooltip(event, title, lines) {
  const tooltip = byId("tooltip");
  const rows = lines.filter(Boolean).map(([name, value]) =>
    element("div", {}, element("span", { class: "muted" }, name), element("b", {}, value)));
  fill(tooltip, element("b", {}, title), rows).hidden = false;
  const { offsetWidth: width, offsetHeight: height } = tooltip;
  const fitsRight = event.clientX + width + 24 < innerWidth;
  tooltip.style.left = `${Math.max(4, event.clientX + (fitsRight ? 16 : -16 - width))}px`;
  tooltip.style.top = `${Math.max(4, event.clientY - height - 12)}px`;
}

const hideTooltip = () => (byId("tooltip").hidden = true);
addEventListener("scroll", hideTooltip);

// One finger scrolls the page, or taps for values; two zoom.
const INTERACTION = { ...Dygraph.defaultInteractionModel };
for (const name of ["touchstart", "touchmove", "touchend"]) {
  INTERACTION[name] = (event, graph, context) => {
    if (event.touches.length < 2) return;
    Dygraph.defaultInteractionModel[name](event, graph, context);
    context.touchDirections = { x: true, y: false };
  };
}

// Shades and names stretches of the x axis: [{from, to, colour, label}].
function drawBands(canvas, area, graph, bands) {
  canvas.font = `600 11px ${getComputedStyle(document.body).fontFamily}`;
  for (const band of bands) {
    const left = Math.max(area.x, graph.toDomXCoord(band.from));
    const width = Math.min(area.x + area.w, graph.toDomXCoord(band.to)) - left;
    if (width <= 0) continue;
    canvas.fillStyle = colour(band.colour);
    canvas.fillRect(left, area.y, width, area.h);
    canvas.fillStyle = colour("muted");
    if (band.label && canvas.measureText(band.label).width + 8 < width)
      canvas.fillText(band.label, left + 5, area.y + 14);
  }
}

function drawMark(canvas, area, graph, { at, label }) {
  const x = Math.round(graph.toDomXCoord(at)), width = canvas.measureText(label).width;
  canvas.fillStyle = colour("ink");
  canvas.fillRect(x, area.y, 1, area.h);
  canvas.fillText(label, x + width + 8 < area.x + area.w ? x + 6 : x - 6 - width, area.y + 12);
}

function drawBars({ drawingContext: canvas, points, dygraph: graph, color }) {
  const width = Math.max(1, points.length > 1 ? points[1].canvasx - points[0].canvasx - 2 : 20);
  canvas.fillStyle = color;
  for (const { canvasx: x, canvasy: y } of points) canvas.fillRect(x - width / 2, y, width, graph.toDomYCoord(0) - y);
}

const legendOf = (keys) =>
  element("div", { class: "legend" }, keys.map(({ name, colour: shade, symbol = "━" }) =>
    element("span", {}, element("i", { class: "swatch", style: `color: var(--${shade})` }, symbol), name)));

function optionsOf(spec) {
  const axis = { axisLineColor: colour("line"), gridLineColor: `${colour("held")}30`, gridLineWidth: 1 };
  return {
    labels: ["x", ...spec.lines.map((_, i) => `y${i}`)],
    series: Object.fromEntries(spec.lines.map((line, i) => [`y${i}`, { color: colour(line.colour), ...line.options }])),
    axes: {
      x: { ...axis, drawGrid: false, pixelsPerLabel: 70, ...spec.x },
      y: { ...axis, axisLineColor: "transparent", axisLabelWidth: 44, pixelsPerLabel: 36, ...spec.y },
    },
    labelsUTC: true,
    legend: "never",
    strokeWidth: 1.5,
    fillAlpha: 0.18,
    yRangePad: 18,
    rightGap: 4,
    panEdgeFraction: 1e-9,
    interactionModel: INTERACTION,
    underlayCallback(canvas, area, graph) {
      canvas.lineJoin = "round"; // a mitre would overshoot each peak
      drawBands(canvas, area, graph, spec.bands ?? []);
      if (spec.mark) drawMark(canvas, area, graph, spec.mark);
    },
    highlightCallback: (event, x, points, row) => event && showTooltip(event, ...spec.describe(row)),
    unhighlightCallback: hideTooltip,
    drawCallback: (graph, isFirst) => isFirst || spec.onZoom?.(graph.xAxisRange(), graph.isZoomed("x")),
    ...spec.options,
  };
}

// `spec` has `rows` of [x, y...], their `lines`, the `x` and `y` axes, and `describe(row)` for the tooltip. It may have
// `bands`, a `mark`, more `keys` for the legend, `onZoom(range, isZoomed)` and dygraphs `options`.
function drawChart(id, spec) {
  charts.get(id)?.graph.destroy();
  charts.delete(id);
  if (!spec.rows.length) return fill(byId(id), element("p", { class: "note" }, "There are too few bars to draw."));
  const plot = element("div", { class: "plot" });
  fill(byId(id), legendOf([...spec.lines].reverse().concat(spec.keys ?? [])), plot);
  charts.set(id, { spec, graph: new Dygraph(plot, spec.rows, optionsOf(spec)) });
}

function zoomCharts(ids, range) {
  for (const { graph } of ids.map((id) => charts.get(id)).filter(Boolean))
    if (String(graph.xAxisRange()) !== String(range)) graph.updateOptions({ dateWindow: [...range] });
}

const DARK_SCHEME = matchMedia("screen and (prefers-color-scheme: dark)");
DARK_SCHEME.addEventListener("change", () => {
  for (const { graph, spec } of charts.values()) graph.updateOptions({ ...optionsOf(spec), dateWindow: graph.getOption("dateWindow") });
});
