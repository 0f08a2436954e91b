// The top of the page: what ran, how it ended, the headline figures and the findings.

function heading(run) {
  const {threads, gpu, gpus, ranks} = run.settings;
  const facts = [
    new Date(1000 * run.date).toLocaleString(undefined, {dateStyle: "medium", timeStyle: "short"}),
    plural(threads, "thread"),
    gpu && (gpus > 1 ? `${gpus} × ${gpu}` : gpu),
    ranks > 1 && `rank 0 of ${ranks}`,
  ];
  return html("header", {},
    html("p.brand", {}, html("b", {}, `Lineal ${run.version}`),
      facts.filter(Boolean).map((fact) => ` · ${fact}`)),
    html("h1", {}, run.title || "A run"));
}

function banners(run) {
  const banner = (colour, headline, text) =>
    html("div.banner", {colour}, html("b", {}, headline), text && html("pre", {}, text));
  const elapsed = duration(run.seconds), {warnings} = run;
  const unlisted = warnings.count > warnings.latest.length
    ? `, of which the last ${warnings.latest.length} are`
    : "";
  return [
    run.outcome === "failed" &&
      banner("evictions", `This run failed after ${elapsed}. The page shows its work until then.`,
        run.message),
    run.outcome === "interrupted" &&
      banner("transfers",
        `This run was interrupted after ${elapsed}. The page shows its work until then.`),
    run.outcome === "running" &&
      banner("transfers", `This page shows the first ${elapsed} of a run that went on.`),
    run.incomplete &&
      banner("evictions", "Memory ran short while recording, so this page lacks some of the work."),
    warnings.count > 0 &&
      banner(
        "start-up", `${plural(warnings.count, "warning")}${unlisted}:`, warnings.latest.join("\n")),
  ];
}

function tiles(run) {
  const tile = (name, value, detail, colour) => html(
    "div.tile", {colour}, html("span", {}, name), html("b", {}, value), html("span", {}, detail));
  const memory = (device, name) =>
    tile(name, size(run.peak(device)), `of a budget of ${size(run.memory[device].budget)}`);
  const operators = tally(run.sites.filter((site) => isWork(site) && !isFusedKernel(site))).count;
  const rounds = run.phases.find((phase) => phase.name === "Boosting")?.runs;
  const usedGpu = run.memory.gpu.budget > 0, saved = run.reuse.count > 0;
  const moved = tally(run.sites.filter((site) => site.row === "Transfers"));
  const unsaved = run.settings.reuse ? "nothing" : "off";
  return html("div.tiles", {},
    tile("Elapsed", duration(run.seconds),
      rounds ? `${plural(rounds, "round")} grown` : plural(operators, "operator")),
    tile("Saved by reuse", saved ? `≈ ${duration(run.reuse.seconds)}` : unsaved,
      saved ? `${plural(run.reuse.count, "hit")}, modelled` : "no hits", saved && "reuse"),
    tile("Work on the CPU", duration(run.spent("CPU")),
      `${percent(run.spent("CPU") / run.total)} of the time`),
    usedGpu &&
      tile("Work on the GPU", duration(run.spent("GPU")), `${size(moved.bytes)} transferred`),
    memory("cpu", "Peak host memory"), usedGpu && memory("gpu", "Peak GPU memory"));
}

function verdict(run) {
  const shares = run.shares.filter((share) => share.seconds >= 0.002 * run.total);
  const words = (share) => `${duration(share.seconds)} · ${percent(share.seconds / run.total)}`;
  return section("findings", "Where the time went",
    run.isParallel &&
      soft(`Threads worked side by side, so the times add up to ${duration(run.total)}.`),
    html("div.shares", {}, shares.map((share) => html("div", {
      style: `flex: ${share.seconds / run.total * 1000}`,
      colour: colourOf(share.row),
      title: share.name
    }))),
    html("div.legend", {},
      shares.map((share) => html(
                   "span", {colour: colourOf(share.row)}, `${share.name} `, soft(words(share))))),
    html("ul.findings", {},
      findingsOf(run).map(({row, headline, detail}) => html(
                            "li", {colour: colourOf(row)}, html("b", {}, headline), " ", detail))));
}

function operatorTable(run) {
  const timeOf = (site) => site.line_seconds ?? site.seconds;
  const named =
    run.sites.filter((site) => site.kind === "hit" || (isWork(site) && !isFusedKernel(site)));
  const operators =
    [...groupBy(named, (site) => `${site.device} ${site.name}`).values()]
      .map((sites) => {
        const work = sites.filter(isWork);
        return {
          ...sites[0],
          seconds: sum(work, timeOf),
          runs: tally(work).count,
          fused: tally(work.filter((site) => site.kind === "fused_member")).count,
          reuse: tally(sites.filter((site) => site.kind === "hit")),
          source: falling(sites, (site) => (isWork(site) ? timeOf(site) : -1))[0].source
        };
      })
      .filter((operator) => operator.source);
  if (operators.length === 0) return undefined;
  const longest = highest(operators, (operator) => operator.seconds);
  const head = headings("th.text:Operator", "th.text:Device", "th.wide.roomy:", "th:Time",
    "th:Runs", "th.roomy:Fused", "th:Hits", "th.roomy:Saved", "th.text:Mostly at");
  return section("operators", "Operators", undefined,
    table(head, falling(operators, (operator) => operator.seconds),
      (operator) => html("tr", {}, html("td.text", {}, code(operator.name)),
        html("td.text", {}, chip(operator.device)),
        html("td.roomy", {}, bar([operator.device, operator.seconds / longest])),
        html("td", {}, operator.runs > 0 && duration(operator.seconds)),
        html("td", {}, count(operator.runs)),
        html("td.roomy", {}, operator.fused > 0 && count(operator.fused)),
        html("td.saving", {}, operator.reuse.count > 0 && count(operator.reuse.count)),
        html("td.saving.roomy", {}, operator.reuse.seconds > 0 && duration(operator.reuse.seconds)),
        html("td.text", {}, lineLink(run, operator.source, "line"))),
      10));
}
