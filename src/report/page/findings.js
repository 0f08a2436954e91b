// The findings. Each rule gives one or nothing; `seconds` is what it explains, and orders them.

const NOTABLE = 0.1; // of the time

const finding = (row, seconds, headline, ...detail) => ({row, seconds, headline, detail});
const isNotable = (run, seconds) => seconds >= NOTABLE * run.total;

function slowestLine(run) {
  const [line, ...others] = run.lines;
  if (!line || line.seconds < 0.03 * run.total) return undefined;
  const [top] = falling(line.operators, (site) => site.line_seconds);
  const device = line.gpu > line.cpu ? "GPU" : "CPU";
  const next = others.slice(0, 2).filter((other) => isNotable(run, other.seconds));
  return finding(top?.row === "Files" ? "Files" : device, line.seconds,
    [lineLink(run, line, "Line"), ` took ${run.share(line.seconds)}.`],
    top &&
      [
        "Its slowest operator, ", code(top.name),
        `, ran ${top.count === 1 ? "once" : `${count(top.count)} times`} on the ${
          top.device.toUpperCase()}.`
      ],
    next.map((other, i) => [i === 0 ? " Next: " : ", ", lineLink(run, other, "line"),
               ` with ${run.share(other.seconds)}`]),
    next.length > 0 && ".");
}

function slowestPhase(run) {
  const [phase] = falling(run.phases.filter(isComputing), (each) => each.seconds);
  if (!phase || phase.seconds < 0.03 * run.total) return undefined;
  const [{row}] = falling(phase.work, (site) => site.seconds);
  const pace = phase.name === "Boosting" && phase.runs > 0 &&
    `It grew ${plural(phase.runs, "round")} on the ${row}, at ${
      duration(phase.seconds / phase.runs)} each.`;
  return finding(row, phase.seconds, `${phase.name} took ${run.share(phase.seconds)}.`,
    pace || `It ran on the ${row}.`);
}

function startUp(run) {
  const seconds = run.spent("Start-up");
  if (!isNotable(run, seconds)) return undefined;
  const parts = falling(
    ["device_start", "library_start", "kernel_compile", "compile"], (kind) => run.of(kind).seconds)
                  .filter((kind) => run.of(kind).seconds >= 0.05 * seconds)
                  .map((kind) => `${duration(run.of(kind).seconds)} ${KIND_NAMES[kind]}`);
  const forGpu =
    tally(run.sites.filter((site) => site.row === "Start-up" && site.device === "gpu"));
  return finding("Start-up", seconds, `Start-up took ${run.share(seconds)}:`,
    `${parts.join(", ")}. `,
    forGpu.seconds > Math.max(run.spent("GPU"), seconds / 2)
      ? ["The GPU took longer to start than it then worked, so try ", code("--device cpu"), "."]
      : "That does not grow with the data.",
    run.of("kernel_compile").seconds > seconds / 4 && " Compiled kernels are kept for later runs.");
}

function transfers(run) {
  const seconds = run.spent("Transfers"), up = run.of("upload"), down = run.of("download");
  if (!isNotable(run, seconds)) return undefined;
  const copies = up.count + down.count, evicted = run.of("evict", "gpu").bytes;
  const areSmall = run.files.length > 0 && copies > 100 && up.bytes + down.bytes < copies * 65536;
  return finding("Transfers", seconds, `Transfers took ${run.share(seconds)}:`,
    `${size(up.bytes)} to the GPU and ${size(down.bytes)} back, in ${
      plural(copies, "copy", "copies")}. `,
    evicted > up.bytes / 2
      ? "Values that had to leave the GPU are copied to it again when they are needed."
      : areSmall &&
        "They are small, so their number counts: each branch or print that needs a GPU's result makes one.");
}

function fullTier(run, device) {
  const evicted = run.of("evict", device), streamed = run.of("stream", device);
  const onGpu = device === "gpu", spilled = run.of("spill");
  if (evicted.count === 0 && streamed.bytes === 0) return undefined;
  const left = onGpu
    ? `${size(evicted.bytes)} had to leave the GPU, in ${plural(evicted.count, "eviction")}. `
    : `${size(spilled.bytes)} went to disk, and ${size(run.of("restore").bytes)} was read back. `;
  const refused = run.of("forced_unpinned", device).count > 0;
  // The cache moves results down for its own budget too, while the tier is far from full.
  if (streamed.bytes === 0 && !refused && run.peak(device) < run.memory[device].budget / 2)
    return finding("Evictions", 0,
      `The cache's budget of ${size(run.settings.cache_budget)} was full.`, left, "A larger ",
      code("--cache-memory"), " keeps more at hand.");
  return finding("Evictions", run.spent(onGpu ? "Transfers" : "Disk") + streamed.seconds,
    `${onGpu ? "The GPU" : "The host"}'s budget of ${
      size(run.memory[device].budget)} was too small.`,
    evicted.count > 0 && left,
    streamed.bytes > 0 &&
      `${size(streamed.bytes)} was streamed ${onGpu ? "through it" : "from disk"}, ` +
        `in passes that lasted ${duration(streamed.seconds)}. `,
    refused
      ? "The system refused memory that the budget allowed, so another process may have had it."
      : ["Raise ", code(onGpu ? "--gpu-memory" : "--memory"), " if the machine has the room."]);
}

function fullCache(run) {
  const evicted = run.of("cache_evict"), dropped = run.of("cache_drop");
  if (evicted.bytes + dropped.bytes < 2 ** 20) return undefined;
  const flag = evicted.bytes >= dropped.bytes               ? "--cache-memory"
    : run.of("cache_drop", "gpu").bytes > dropped.bytes / 2 ? "--gpu-memory"
                                                            : "--memory";
  return finding("Evictions", 0,
    `The cache let ${plural(evicted.count + dropped.count, "result")} go (${
      size(evicted.bytes + dropped.bytes)}).`,
    "Any that were needed again were computed again. A larger ", code(flag), " keeps more.");
}

function fileWork(run) {
  const seconds = run.spent("Files");
  if (!isNotable(run, seconds)) return undefined;
  const reading = tally(run.sites.filter((site) => site.row === "Files" && site.name === "read"));
  if (reading.seconds < seconds / 2)
    return finding("Files", seconds, `Writing files took ${run.share(seconds - reading.seconds)}.`,
      run.files.length > 0 && [
        "The formats ", code("binary"), " and ", code("npy"), " spare the formatting of numbers."
      ]);
  return finding("Files", seconds, `Reading took ${run.share(reading.seconds)}.`,
    !run.settings.cache_folder && run.settings.reuse && reading.seconds > 0.2 &&
      ["With ", code("--cache-dir"), " a later run can take a large parsed file from the cache."]);
}

function allocation(run) {
  const seconds = run.spent("Allocation"), fresh = run.of("allocate");
  if (!isNotable(run, seconds)) return undefined;
  return finding("Allocation", seconds, `Managing memory took ${run.share(seconds)},`,
    `for ${plural(fresh.count, "new buffer")} of ${size(fresh.bytes)} in all.`);
}

function exchanges(run) {
  const {seconds, count: made, bytes} = run.of("collective");
  if (!isNotable(run, seconds)) return undefined;
  return finding("Ranks", seconds, `Exchanges among ranks took ${run.share(seconds)}:`,
    `${count(made)} of them, with ${
      size(bytes)}. That includes rank 0's wait for the slowest rank.`);
}

function theRest(run) {
  const seconds = run.spent("Other"), operators = run.of("operator");
  if (seconds < 0.3 * run.total) return undefined;
  const isFine =
    run.files.length > 0 && operators.count >= 1000 && operators.seconds < operators.count * 2e-5;
  return finding("Other", seconds, `${run.share(seconds)} passed outside operators.`,
    isFine
      ? `${count(operators.count)} kernels ran, at ${
          duration(operators.seconds / operators.count)} each, ` +
        "so interpreting, planning and this recording take a large part. " +
        "Fewer steps on larger matrices would be faster."
      : "That is interpreting, planning, hashing inputs, loading and saving models, any step that " +
        "was cut short, and the code of a program that calls Lineal.");
}

function reuse(run) {
  if (!run.settings.reuse)
    return finding("Other", 0, "Reuse was off.", "Without ", code("-lineage none"),
      " repeated work is done once.");
  if (run.reuse.count === 0)
    return finding("Other", 0, "Nothing was reused.",
      !run.settings.cache_folder && run.seconds > 1 &&
        [code("--cache-dir"), " keeps costly results for the next run."]);
  const [line] = falling(run.lines, (each) => each.saved);
  const [phase] = falling(run.phases, (each) => each.saved);
  const part = ({saved}) => (saved > run.reuse.seconds / 2 ? "Most" : "The largest part");
  const fromFolder = run.of("folder_hit").count, pieces = run.of("partial_hit").count;
  return finding("Reuse", 0,
    `Reuse saved about ${duration(run.reuse.seconds)}, in ${plural(run.reuse.count, "hit")}.`,
    line?.saved > 0
      ? [`${part(line)} was on `, lineLink(run, line, "line"), `: ${duration(line.saved)}. `]
      : phase?.saved > 0 &&
        `${part(phase)} was in ${phase.name.toLowerCase()}: ${duration(phase.saved)}. `,
    pieces > 0 && `${plural(pieces, "result")} came from cached pieces. `,
    fromFolder > 0 && `${count(fromFolder)} came from the cache folder.`);
}

function overfitting(run) {
  const fit = run.fits.latest.at(-1), metric = fit?.metrics.at(-1);
  if (!metric || metric.sets.length < 2) return undefined;
  if (fit.best_round)
    return finding("Other", 0,
      `The best round was ${count(fit.best_round)} of ${count(fit.rounds)},`,
      `with a validation ${metric.name} of ${score(fit.best_score)}. The model ends there.`);
  const points = pointsOf(fit, metric.sets.at(-1)), last = points.at(-1);
  const [best] = falling(points, (point) => (metric.higher_is_better ? point.score : -point.score));
  if (!best || best.round > 0.7 * last.round ||
    Math.abs(last.score - best.score) <= 0.005 * Math.abs(best.score))
    return undefined;
  return finding("Other", 0,
    `The validation ${metric.name} was best near round ${count(best.round)}:`,
    `${score(best.score)}, against ${score(last.score)} at round ${count(last.round)}. `,
    code("early_stopping_rounds=10"), " would spare the later rounds.");
}

function winner(run) {
  const search = run.searches.latest.at(-1);
  const [best, ...others] = search?.candidates ?? [];
  if (!best || best.mean === null || others.length === 0) return undefined;
  const close =
    others.filter(({mean}) => mean !== null && Math.abs(mean - best.mean) <= best.deviation);
  const words = Object.entries(best.parameters).map(([key, value]) => `${key}=${value}`);
  return finding("Other", 0,
    `The best of ${count(search.count)} candidates has ${search.scoring} ${score(best.mean)}:`,
    code(shorten(words.join(" "), 300)), ". ",
    close.length > 0 &&
      `${plural(close.length, "other is", "others are")} within its deviation over the folds.`);
}

function findingsOf(run) {
  const apply = (rules) => rules.map((rule) => rule(run)).filter(Boolean);
  const costs = apply([
    slowestLine, slowestPhase, startUp, transfers, () => fullTier(run, "gpu"),
    () => fullTier(run, "cpu"), fileWork, allocation, exchanges, theRest
  ]);
  return [
    ...falling(costs, (each) => each.seconds), ...apply([reuse, fullCache, overfitting, winner])
  ];
}
