// Drawing the timeline. A `view` has the span of time that is shown, and the plot's left and width.

const MARK_HEIGHT = 7, TIER_MARGIN = 17;

const xOf = (view, time) => view.left + view.width * (time - view.from) / (view.to - view.from);
const timeAt = (view, x) => view.from + (view.to - view.from) * (x - view.left) / view.width;
const isShown = (view, slice) => slice.end >= view.from && slice.start <= view.to;

function makePen(canvas, width, height) {
  const style = getComputedStyle(canvas), context = canvas.getContext("2d");
  const colour = (name) => style.getPropertyValue(`--${name}`);
  canvas.width = Math.round(width * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  context.scale(devicePixelRatio, devicePixelRatio);
  context.font = `11.5px ${colour("sans")}`;
  context.textBaseline = "middle";
  const use = (name, opacity = 1) => {
    context.fillStyle = context.strokeStyle = colour(name);
    context.globalAlpha = opacity;
    return context;
  };
  const write = (text, x, y, name, align = "left") => {
    context.textAlign = align;
    use(name).fillText(text, x, y);
  };
  return {context, use, write, measure: (text) => context.measureText(text).width};
}

function paintAxis(pen, view, height) {
  const {step, values} = ticks(view.from, view.to, view.width / 110);
  const [unit, scale] = view.to >= 1 ? ["s", 1] : ["ms", 1e3];
  const decimals = clamp(-Math.floor(Math.log10(step * scale) + 1e-9), 0, 9);
  for (const time of values) {
    const x = Math.round(xOf(view, time)), label = `${(time * scale).toFixed(decimals)} ${unit}`;
    pen.use("rule").fillRect(x, 2, 1, height);
    if (x + 4 + pen.measure(label) <= view.left + view.width) pen.write(label, x + 4, 8, "soft");
  }
}

/** Slices too thin to tell apart shade each pixel by how much of it they fill. */
function paintThinSlices(pen, view, colour, slices, top, height) {
  const pixels = Math.round(view.width), filled = coverage(slices, view.from, view.to, pixels);
  for (const slice of slices) {
    const pixel = clamp(Math.floor(xOf(view, slice.start) - view.left), 0, pixels - 1);
    filled[pixel] = Math.max(filled[pixel], slice.start === slice.end ? 1 : 0.2);
  }
  const context = pen.use(colour);
  filled.forEach((part, pixel) => {
    context.globalAlpha = 0.15 + 0.85 * Math.min(part, 1);
    if (part > 0) context.fillRect(view.left + pixel, top, 1, height);
  });
}

function paintStrip(pen, view, colour, strip, top, height) {
  const thin = [];
  for (const slice of strip.filter((each) => isShown(view, each))) {
    const left = Math.max(xOf(view, slice.start), view.left);
    const width = Math.min(xOf(view, slice.end), view.left + view.width) - left;
    if (width < 4 || slice.count > 1) {
      thin.push(slice);
      continue;
    }
    pen.use(colour).fillRect(left, top, width - 1, height);
    const name = nameOf(slice.site), {line} = slice.site;
    const label = [line && `${name} · line ${line}`, name].find(
      (text) => text && pen.measure(text) + 9 < width);
    if (label && height >= 13) pen.write(label, left + 4, top + height / 2 + 0.5, "on-colour");
  }
  paintThinSlices(pen, view, colour, thin, top, height);
}

function paintEvictions(pen, view, band) {
  for (const isLive of [false, true]) {
    const marked = band.evictions.filter(
      (slice) => isShown(view, slice) && slice.site.kind.startsWith("cache") !== isLive);
    const context = pen.use(isLive ? "evictions" : "start-up");
    for (const x of new Set(marked.map((slice) => 3 * Math.round(xOf(view, slice.start) / 3)))) {
      context.beginPath();
      context.moveTo(x - 3.5, band.top + 1);
      context.lineTo(x + 3.5, band.top + 1);
      context.lineTo(x, band.top + 1 + MARK_HEIGHT);
      context.fill();
    }
  }
}

function paintTier(pen, view, band) {
  const {context} = pen, {budget} = band.tier;
  const bottom = band.top + band.height, right = view.left + view.width;
  const yOf = (bytes) => bottom - (band.height - TIER_MARGIN) * bytes / band.scale;
  context.beginPath();
  for (let x = view.left; x < right; x++) {
    const y = yOf(levelBetween(band.tier, timeAt(view, x), timeAt(view, x + 1)));
    context.lineTo(x, y);
    context.lineTo(x + 1, y);
  }
  pen.use(band.colour).stroke();
  context.lineTo(right, bottom);
  context.lineTo(view.left, bottom);
  pen.use(band.colour, 0.22).fill();

  if (band.showsBudget)
    for (let x = view.left; x < right; x += 8)
      pen.use("ink", 0.75).fillRect(x, Math.round(yOf(budget)) - 1, 4, 1);
  paintEvictions(pen, view, band);
  const facts = view.left > 90 ? [`peak ${size(band.peak)}`, `budget ${size(budget)}`]
                               : [size(band.peak), `of ${size(budget)}`];
  facts.forEach((fact, i) => pen.write(fact, 0, band.top + 26 + 15 * i, "soft"));
}

/** `selection` is the two ends of a drag, or null. */
function paintTimeline(canvas, layout, view, selection) {
  const pen = makePen(canvas, view.left + view.width, layout.height);
  for (const band of layout.bands)
    pen.use("wash").fillRect(view.left, band.top, view.width, band.height);
  paintAxis(pen, view, layout.height);
  for (const band of layout.bands) {
    pen.write(band.name, 0, band.top + STRIP_HEIGHT / 2, "ink");
    if (band.tier) paintTier(pen, view, band);
    const height = band.height / band.strips?.length;
    band.strips?.forEach((strip, i) => paintStrip(pen, view, band.colour, strip,
                           band.top + i * height, height - (i + 1 < band.strips.length)));
  }
  if (selection)
    pen.use("cpu", 0.2).fillRect(selection[0], 0, selection[1] - selection[0], layout.height);
}
