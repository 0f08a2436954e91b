// Numbers and events in words.

const sum = (items, value) => items.reduce((total, item) => total + value(item), 0);
const highest = (items, value) =>
  items.reduce((top, item) => Math.max(top, value(item)), -Infinity);
const falling = (items, value) => [...items].sort((a, b) => value(b) - value(a));
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

const digits = (value, most) => String(Number(value.toPrecision(most)));
const count = (value) => value.toLocaleString("en-US");
const plural = (value, one, many = `${one}s`) => `${count(value)} ${value === 1 ? one : many}`;
const score = (value) => (value === null ? "none" : digits(value, 5));
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function percent(share) {
  return share > 0 && share < 0.01 ? "<1%" : `${Math.round(100 * share)}%`;
}

function duration(seconds) {
  if (seconds >= 6000) return `${digits(seconds / 3600, 3)} h`;
  if (seconds >= 120) return `${digits(seconds / 60, 3)} min`;
  if (seconds >= 0.9995 || seconds === 0) return `${digits(seconds, 3)} s`;
  if (seconds >= 0.9995e-3) return `${digits(seconds * 1e3, 3)} ms`;
  return seconds < 1e-7 ? "<0.1 µs" : `${digits(seconds * 1e6, seconds < 1e-5 ? 2 : 3)} µs`;
}

function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  const power = clamp(Math.floor(Math.log2(bytes) / 10), 0, units.length - 1);
  const value = bytes / 1024 ** power;
  return `${digits(value, value >= 1000 ? 4 : 3)} ${units[power]}`;
}

/** About `wanted` round numbers from `least` to `most`. */
function ticks(least, most, wanted) {
  const rough = (most - least) / Math.max(wanted, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((factor) => factor * power * 1.3 >= rough);
  const first = Math.ceil(least / step);
  const length = clamp(Math.floor(most / step) - first + 1, 0, 100) || 0;
  return {step, values: Array.from({length}, (_, i) => (first + i) * step)};
}

const STAGE_NAMES = {
  read: "reading",
  write: "writing",
  launch: "launching the kernels of a trip",
  round: "boosting round",
  score: "scoring",
  curve: "scoring for this report",
  wait: "waiting for queued kernels",
};

const KIND_NAMES = {
  compile: "compiling the script",
  device_start: "starting the GPU",
  library_start: "loading an algebra library",
  kernel_compile: "compiling a fused kernel",
  upload: "copy to the GPU",
  download: "copy from the GPU",
  stream: "streamed pass",
  spill: "write to disk",
  restore: "read from disk",
  folder_hit: "read from the cache folder",
  folder_put: "write to the cache folder",
  collective: "exchange among ranks",
  evict: "value moved down a tier",
  forced_unpinned: "eviction after the driver refused",
  cache_evict: "cached result dropped for the cache's budget",
  cache_drop: "cached result dropped to make room",
  partial_hit: "result assembled from cached pieces",
  function_hit: "call skipped",
};

function nameOf(site) {
  if (site.kind === "stage") return STAGE_NAMES[site.name] ?? site.name;
  if (site.kind === "hit") return `reused ${site.name}`;
  return site.name ?? KIND_NAMES[site.kind] ?? site.kind;
}

/** A row of the timeline has the colour of its name. */
const colourOf = (row) => row.toLowerCase();
