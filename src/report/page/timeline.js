// The timeline's section: zooming, and what is under the pointer.

const NARROWEST_SECONDS = 1e-5, REACH_PIXELS = 3;

function nearestSlice(view, slices, x) {
  let nearest, least = REACH_PIXELS;
  for (const slice of slices) {
    const distance = Math.max(xOf(view, slice.start) - x, x - xOf(view, slice.end), 0);
    if (distance <= least) [nearest, least] = [slice, distance];
  }
  return nearest;
}

function pointedAt(layout, view, x, y) {
  const band = layout.bands.find((each) => y >= each.top && y < each.top + each.height);
  if (!band || x < view.left) return {};
  const strip = band.tier
    ? band.evictions
    : band.strips[Math.floor((y - band.top) / band.height * band.strips.length)];
  return {band, slice: nearestSlice(view, strip, x)};
}

function describeSlice({site, start, end, busy, count: events, bytes}) {
  const when = `at ${duration(start)}`, {source} = site;
  const time = site.row === "Reuse" ? (busy > 0 ? `saved about ${duration(busy)}, ${when}` : when)
    : events > 1 ? `busy for ${duration(busy)} of ${duration(end - start)}, ${when}`
    : end > start ? `${duration(end - start)}, ${when}`
                  : when;
  return [
    events > 1 ? `${plural(events, "step")}; the longest: ${nameOf(site)}` : nameOf(site),
    time,
    bytes > 0 && site.kind !== "operator" && size(bytes),
    source && [`${source.file.name}, line ${source.number}`],
    source && code(shorten(source.file.text[source.number - 1]?.trim() ?? "", 120)),
  ];
}

function describeLevel(view, {name, tier}, x) {
  const level = levelBetween(tier, timeAt(view, x), timeAt(view, x + 1));
  return [
    `${name}: ${size(level)}`,
    `${percent(level / tier.budget)} of the budget, at ${duration(timeAt(view, x))}`
  ];
}

function timelineNotes(run, layout) {
  const marks = layout.bands.flatMap((band) => band.evictions ?? [])
                  .map((slice) => slice.site.kind.startsWith("cache"));
  const mark =
    (colour, text) => [html("span", {style: "color: var(--colour)", colour}, "▼ "), text];
  const {grain} = run.timeline;
  return note(layout.bands.some((band) => band.showsBudget) && "The dashed line is the budget. ",
    marks.includes(false) && mark("evictions", "marks a value that moved down a tier. "),
    marks.includes(true) && mark("start-up", "marks a cached result that was dropped. "),
    grain > 0 &&
      `There were too many steps to keep, so those within ${
        duration(grain)} are coalesced; all still count in the totals. `,
    layout.bands.some((band) => band.name === "GPU") &&
      (run.settings.waits_for_kernels
          ? "GPU slices are timed by the host, which waited for each. "
          : "GPU slices are timed by the host: it waits for an operator that should take over 0.1 ms, and a shorter one shows only its launch. "));
}

function timeline(run) {
  const layout = layOutBands(run), view = {from: 0, to: run.seconds};
  const canvas = html("canvas", {
    tabindex: 0,
    role: "img",
    style: `height: ${layout.height}px`,
    "aria-label": `Timeline of ${layout.bands.map((band) => band.name).join(", ")}`
  });
  const shown = soft();
  let dragStart = null;

  const paint = (selection) => view.width > 0 && paintTimeline(canvas, layout, view, selection);
  const show = (from, span) => {
    const length = clamp(span, Math.min(NARROWEST_SECONDS, run.seconds), run.seconds);
    view.from = clamp(from, 0, run.seconds - length);
    view.to = view.from + length;
    shown.textContent = length < run.seconds
      ? `Showing ${duration(length)} from ${
          duration(view.from)}. Shift+wheel or the arrow keys move along.`
      : `Drag across it to zoom.${run.lines.length > 0 ? " Click a step to see its line." : ""}`;
    paint();
  };
  const zoom = (factor, around = (view.from + view.to) / 2) =>
    show(around - (around - view.from) * factor, (view.to - view.from) * factor);
  const pan = (share) => show(view.from + share * (view.to - view.from), view.to - view.from);
  const reset = () => show(0, run.seconds);
  const plotX = (event) => clamp(event.offsetX, view.left, view.left + view.width);
  const hover = (event) => {
    const {band, slice} = pointedAt(layout, view, event.offsetX, event.offsetY);
    if (slice)
      showTip(event, describeSlice(slice));
    else if (band?.tier)
      showTip(event, describeLevel(view, band, event.offsetX));
    else
      hideTip();
  };

  fill(canvas, {
    onpointerdown(event) {
      if (event.button !== 0) return;
      dragStart = plotX(event);
      canvas.setPointerCapture(event.pointerId);
      hover(event);
    },
    onpointermove(event) {
      if (dragStart === null) return hover(event);
      hideTip();
      return paint([dragStart, plotX(event)]);
    },
    onpointerup(event) {
      if (dragStart === null) return;
      const [left, right] = [dragStart, plotX(event)].sort((a, b) => a - b);
      const source = pointedAt(layout, view, event.offsetX, event.offsetY).slice?.site.source;
      dragStart = null;
      if (right - left > 2 * REACH_PIXELS)
        show(timeAt(view, left), timeAt(view, right) - timeAt(view, left));
      else if (source && event.pointerType === "mouse")
        showLine(source.file, source.number);
      paint();
    },
    onpointercancel() {
      dragStart = null;
      paint();
    },
    onpointerleave: (event) => event.pointerType === "mouse" && hideTip(),
    onwheel(event) {
      const sideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
      if (!event.ctrlKey && !sideways) return;
      event.preventDefault();
      if (event.ctrlKey)
        zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), timeAt(view, plotX(event)));
      else
        pan((event.deltaX || event.deltaY) / view.width);
    },
    onkeydown({key}) {
      const actions = {
        "+": () => zoom(0.5),
        "-": () => zoom(2),
        0: reset,
        ArrowLeft: () => pan(-0.2),
        ArrowRight: () => pan(0.2)
      };
      actions[key]?.();
    },
  },
    []);
  matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => paint());
  whenSized(canvas, (width) => {
    view.left = width < 560 ? 86 : 112;
    view.width = width - view.left;
    paint();
  });
  reset();

  const buttons =
    html("span.zoom", {}, html("button", {onclick: () => zoom(0.5), "aria-label": "Zoom in"}, "+"),
      html("button", {onclick: () => zoom(2), "aria-label": "Zoom out"}, "−"),
      html("button", {onclick: reset}, "All"));
  return section("timeline", "Timeline", [shown, buttons], canvas, timelineNotes(run, layout));
}
