// What the other scripts ask of the record: totals, the split of the time, and each line's work.

const SHARE_NAMES = {
  CPU: "CPU work",
  GPU: "GPU work",
  Files: "Reading and writing files",
  Transfers: "Transfers",
  Disk: "Spills and cache folder",
  "Start-up": "Start-up",
  Allocation: "Managing memory",
  Ranks: "Exchanges among ranks",
};

/** Reuse has modelled seconds, and a streamed pass lasts as long as the work inside it. */
const takesTime = (site) => site.row !== "Reuse" && site.kind !== "stream";
const isWork = (site) => site.kind === "operator" || site.kind === "fused_member";
const isFusedKernel = (site) => site.kind === "operator" && site.name === "fused";

function tally(sites) {
  const total = (field) => sum(sites, (site) => site[field]);
  return {count: total("count"), seconds: total("seconds"), bytes: total("bytes")};
}

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function unpackSlices({sites, timeline}) {
  const slices = [];
  for (let i = 0; i < timeline.slices.length; i += 7) {
    const [site, track, start, length, busy, events, bytes] = timeline.slices.slice(i, i + 7);
    slices.push({
      site: sites[site],
      track,
      start: start / 1e9,
      end: (start + length) / 1e9,
      busy: busy / 1e9,
      count: events,
      bytes
    });
  }
  return slices.sort((a, b) => a.start - b.start || b.end - a.end);
}

/**
 * How much of each of `bins` equal spans of time the slices fill; more than 1 where they overlap.
 */
function coverage(slices, from, to, bins) {
  const filled = new Float64Array(bins);
  const scale = bins / (to - from);
  for (const slice of slices) {
    const first = (slice.start - from) * scale, last = (slice.end - from) * scale;
    const density =
      slice.count > 1 && takesTime(slice.site) ? slice.busy / (slice.end - slice.start) : 1;
    for (let bin = Math.max(Math.floor(first), 0); bin < Math.min(last, bins) && last > first;
         bin++)
      filled[bin] += density * (Math.min(last, bin + 1) - Math.max(first, bin));
  }
  return filled;
}

/** Each second of a thread counts once, under the innermost event. */
function splitTime(record, slices) {
  const rowOf = (site) => (site.row === "Evictions" ? "Allocation" : site.row);
  const rows = groupBy(record.sites.filter(takesTime), rowOf);
  const shares =
    [...rows].map(([row, sites]) => ({row, name: SHARE_NAMES[row], seconds: tally(sites).seconds}));
  let busy = sum(shares, (share) => share.seconds);
  if (slices.some((slice) => slice.track > 0)) {
    const filled =
      coverage(slices.filter((slice) => takesTime(slice.site)), 0, record.seconds, 4096);
    busy =
      Math.min(busy, record.seconds * sum(filled, (part) => Math.min(part, 1)) / filled.length);
  }
  const rest = {row: "Other", name: "Everything else", seconds: Math.max(record.seconds - busy, 0)};
  return [...falling(shares, (share) => share.seconds), rest];
}

function describeLine(file, number, sites) {
  const work = sites.filter(isWork), reuse = sites.filter((site) => site.row === "Reuse");
  const on = (device) =>
    sum(work.filter((site) => site.device === device), (site) => site.line_seconds);
  const operators = work.filter((site) => !isFusedKernel(site));
  return {
    file,
    number,
    operators,
    reuse,
    cpu: on("cpu"),
    gpu: on("gpu"),
    seconds: on("cpu") + on("gpu"),
    devices: ["cpu", "gpu"].filter((device) => work.some((site) => site.device === device)),
    runs: tally(operators).count,
    hits: tally(reuse).count,
    saved: tally(reuse).seconds,
  };
}

/** Gives each function the time of its own lines and of all that it can call. */
function linkFunctions(files, functions) {
  for (const each of functions) {
    const lines = each.name === null ? [] : [...files[each.file].lines.values()];
    each.own =
      sum(lines.filter((line) => line.number >= each.first_line && line.number <= each.last_line),
        (line) => line.seconds);
    each.callers = new Set();
    each.home = files[each.file];
  }
  for (const call of functions.flatMap((each) => each.calls)) {
    const {calls} = files[call.file], callee = functions[call.callee];
    if (!callee) continue;
    calls.set(call.line, (calls.get(call.line) ?? new Set()).add(callee));
    callee.callers.add(`${call.file}:${call.line}`);
  }
  for (const each of functions) {
    const reached = new Set([each]);
    for (const caller of reached)
      for (const call of caller.calls)
        if (functions[call.callee]) reached.add(functions[call.callee]);
    each.seconds = sum([...reached], (callee) => callee.own);
  }
}

function describeFiles(record) {
  const byFile = groupBy(record.sites, (site) => `${site.script}-${site.file}`);
  return record.scripts.flatMap(({runs, outline}, script) => {
    const files = (outline?.files ?? []).map(({name, text, is_cut: isCut}, index) => {
      const id = `${script}-${index}`;
      const file = {
        id,
        name,
        isCut,
        runs,
        isMain: index === 0,
        lines: new Map(),
        calls: new Map(),
        text: text.replace(/\r?\n$/, "").split(/\r?\n/)
      };
      for (const [number, sites] of groupBy(byFile.get(id) ?? [], (site) => site.line)) {
        const line = describeLine(file, number, sites);
        file.lines.set(number, line);
        for (const site of sites)
          site.source = line;
      }
      if (record.scripts.length === 1 && record.message.startsWith(`${name}:`))
        file.faultyLine = parseInt(record.message.slice(name.length + 1), 10);
      file.seconds = sum([...file.lines.values()], (line) => line.seconds);
      return file;
    });
    linkFunctions(files, outline?.functions ?? []);
    return files;
  });
}

const PHASES = [
  ["Reading", "read"],
  ["Gathering folds", "fold"],
  ["Surveying batches", "survey"],
  ["Finding cuts", "cuts"],
  ["Binning", "bin"],
  ["Boosting", "round", "boost"],
  ["Scoring", "score"],
  ["Scoring for this report", "curve"],
  ["Predicting", "predict"],
  ["Writing", "write"],
];

const isComputing = (phase) => phase.name !== "Reading" && phase.name !== "Writing";

/** None unless trees were trained or applied. */
function describePhases(record) {
  const phases = PHASES
                   .map(([name, ...names]) => {
                     const sites = record.sites.filter((site) => names.includes(site.name));
                     const work = sites.filter(takesTime),
                           hits = sites.filter((site) => site.kind === "hit");
                     return {
                       name,
                       work,
                       seconds: tally(work).seconds,
                       runs: tally(work.filter((site) => site.name === names[0])).count,
                       hits: tally(hits).count,
                       saved: tally(hits).seconds
                     };
                   })
                   .filter((phase) => phase.work.length > 0 || phase.hits > 0);
  return phases.some(isComputing) ? phases : [];
}

function describeRun(record) {
  record.seconds = Math.max(record.seconds, 1e-6);
  const slices = unpackSlices(record), shares = splitTime(record, slices),
        files = describeFiles(record);
  const total = sum(shares, (share) => share.seconds);
  return {
    ...record,
    slices,
    shares,
    files,
    total,
    isParallel: total > 1.05 * record.seconds,
    lines: falling(files.flatMap((file) => [...file.lines.values()]), (line) => line.seconds),
    phases: describePhases(record),
    reuse: tally(record.sites.filter((site) => site.row === "Reuse")),
    spent: (row) => shares.find((share) => share.row === row)?.seconds ?? 0,
    share: (seconds) => `${duration(seconds)} (${percent(seconds / total)})`,
    peak: (device) => Math.max(highest(record.memory[device].levels, (level) => level), 0),
    of: (kind, device) => tally(
      record.sites.filter((site) => site.kind === kind && site.device === (device ?? site.device))),
  };
}
