// The timeline's bands, from the top: a row of slices, or a tier's memory.

const ROWS = ["Start-up", "Files", "CPU", "GPU", "Transfers", "Disk", "Ranks", "Reuse"];
const AXIS_HEIGHT = 20, BAND_GAP = 6, STRIP_HEIGHT = 20, TALLEST_ROW = 120, TIER_HEIGHT = 76,
      MOST_DEPTH = 2;

/** The slices of one thread, by how deep each lies within others. */
function stripsOfThread(slices) {
  const strips = [], open = [];
  for (const slice of slices) {
    while (open.length > 0 && open.at(-1).end <= (slice.start + slice.end) / 2)
      open.pop();
    const depth = Math.min(open.length, MOST_DEPTH);
    (strips[depth] ??= []).push(slice);
    if (slice.count === 1 && slice.end > slice.start) open.push(slice);
  }
  return strips;
}

/** Threads that never worked at the same time share their strips. */
function stripsOfRow(slices) {
  const groups = [];
  for (const own of groupBy(slices, (slice) => slice.track).values()) {
    let group = groups.find((each) => each.end <= own[0].start);
    if (!group) groups.push((group = {slices: []}));
    group.slices = group.slices.concat(own);
    group.end = highest(own, (slice) => slice.end);
  }
  return groups.flatMap((group) => stripsOfThread(group.slices));
}

function rowBand(row, slices) {
  const strips = row === "Reuse" ? [slices] : stripsOfRow(slices);
  const height = Math.min(strips.length * STRIP_HEIGHT, Math.max(TALLEST_ROW, 3 * strips.length));
  return {name: row, colour: colourOf(row), strips, height};
}

function tierBand(run, device, evictions) {
  const tier = run.memory[device], peak = run.peak(device);
  // A budget far above the peak would flatten the curve.
  const showsBudget = tier.budget <= 4 * peak;
  return {
    name: device === "cpu" ? "Host memory" : "GPU memory",
    colour: device,
    height: TIER_HEIGHT,
    tier,
    peak,
    showsBudget,
    scale: Math.max(peak, showsBudget ? tier.budget : 0, 1),
    evictions: evictions.filter((slice) => slice.site.device === device),
  };
}

function layOutBands(run) {
  const rows = groupBy(run.slices, (slice) => slice.site.row);
  const tiers = ["cpu", "gpu"].filter((device) => device === "cpu" || run.memory.gpu.budget > 0);
  const bands = [
    ...ROWS.filter((row) => rows.has(row)).map((row) => rowBand(row, rows.get(row))),
    ...tiers.map((device) => tierBand(run, device, rows.get("Evictions") ?? [])),
  ];
  let top = AXIS_HEIGHT;
  for (const band of bands) {
    band.top = top;
    top += band.height + BAND_GAP;
  }
  return {bands, height: top - BAND_GAP};
}

/** The most that a tier held between two times. */
function levelBetween({levels, step, last}, from, to) {
  const first = Math.max(Math.floor(from / step), 0), end = Math.floor(to / step) + 1;
  return levels.slice(first, end)
    .reduce((most, level) => Math.max(most, level), end > levels.length ? last : 0);
}
