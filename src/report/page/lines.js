// The scripts, with each line's work beside it.

const LONGEST_WHOLE_SCRIPT = 40, CONTEXT_LINES = 1, SHORTEST_GAP = 8, LONGEST_LINE = 400;
const TOKEN =
  /(#.*|\/\*.*?\*\/)|("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|\b(function|return|if|else|for|parfor|while|in|source|as|TRUE|FALSE)\b/g;

function highlight(text) {
  const parts = [];
  let done = 0;
  for (const match of text.matchAll(TOKEN)) {
    const kind = match[1] ? "comment" : match[2] ? "string" : "keyword";
    parts.push(text.slice(done, match.index), html(`span.${kind}`, {}, match[0]));
    done = match.index + match[0].length;
  }
  return [...parts, text.slice(done)];
}

function showLine(file, number) {
  const row = file.reveal?.(number);
  document.querySelector(".lines .shown")?.classList.remove("shown");
  row?.classList.add("shown");
  row?.scrollIntoView({block: "center"});
  hideTip();
}

function linkTo(file, number, tag, ...children) {
  const onclick = (event) => {
    event.preventDefault();
    showLine(file, number);
  };
  return html(tag, {href: "#script", onclick}, children);
}

function lineLink(run, {file, number}, word) {
  const needsName = !file.isMain || run.scripts.length > 1;
  return linkTo(file, number, "a", `${word} ${number}`, needsName && ` of ${file.name}`);
}

function describeWork(line) {
  const ran = (site) => [code(site.name),
    ` ${duration(site.line_seconds)}, ${plural(site.count, "run")} on the ` +
      `${site.device.toUpperCase()}${
        site.kind === "fused_member" ? ", as its share of a fused kernel" : ""}`];
  const reused = (site) => `${nameOf(site)}: ${plural(site.count, "time")}${
    site.seconds > 0 ? `, saving about ${duration(site.seconds)}` : ""}`;
  return [
    `Line ${line.number}`,
    ...falling(line.operators, (site) => site.line_seconds)
      .slice(0, 8)
      .map((site) => html("span", {}, ran(site))),
    ...falling(line.reuse, (site) => site.seconds).slice(0, 4).map(reused)
  ];
}

function callLink(callee) {
  const places = callee.callers.size > 1 ? `, from ${callee.callers.size} lines` : "";
  return linkTo(callee.home, callee.first_line, "a.chip",
    `${callee.name}: ${duration(callee.seconds)}${places}`);
}

function lineRow(run, file, number, longest) {
  const line = file.lines.get(number), ran = line?.devices.length > 0;
  const callees =
    [...(file.calls.get(number) ?? [])].filter((callee) => callee.seconds >= 0.001 * run.total);
  // A line that only calls shows the time of those functions that no other line calls.
  const called = ran
    ? 0
    : sum(callees.filter((callee) => callee.callers.size === 1), (callee) => callee.seconds);
  const time = called > 0 ? "td.called" : "td";
  const tips = line
    ? {onpointermove: (event) => showTip(event, describeWork(line)), onpointerleave: hideTip}
    : {};
  const kind = number === file.faultyLine  ? "tr.faulty"
    : line && isNotable(run, line.seconds) ? "tr.hot"
                                           : "tr";
  return html(kind, {"data-line": number},
    html(`${time}.roomy`, tips,
      ran ? bar(["cpu", line.cpu / longest], ["gpu", line.gpu / longest])
          : bar(["other", called / longest])),
    html(time, tips, ran ? duration(line.seconds) : called > 0 && duration(called)),
    html("td.text", tips, line?.devices.map(chip)),
    html("td.roomy", tips, line?.runs > 0 && count(line.runs)),
    html("td.saving", tips, line?.hits > 0 && count(line.hits)),
    html("td.saving.roomy", tips, line?.saved > 0 && duration(line.saved)),
    html("td.number", {}, String(number)),
    html("td.source", {},
      html("code", {}, highlight(shorten(file.text[number - 1] ?? "", LONGEST_LINE))),
      callees.map(callLink)));
}

/** The lines to show at first: all of a short script, and else those near any work. */
function linesToShow(file) {
  if (file.isMain && file.text.length <= LONGEST_WHOLE_SCRIPT)
    return file.text.map((_, i) => i + 1);
  const calling =
    [...file.calls].filter(([, callees]) => [...callees].some((callee) => callee.seconds > 0));
  const offsets = Array.from({length: 2 * CONTEXT_LINES + 1}, (_, i) => i - CONTEXT_LINES);
  const notable = [...file.lines.keys(), ...calling.map(([number]) => number), file.faultyLine];
  return notable.filter(Boolean).flatMap(
    (number) => offsets.map((offset) => number + offset)
                  .filter((near) => near === number || (near >= 1 && near <= file.text.length)));
}

function fileView(run, file, isOpen) {
  const shown = new Set(linesToShow(file)), body = html("tbody");
  const longest = run.lines[0]?.seconds || 1;
  const gapRow = (first, last) => {
    if (last - first < SHORTEST_GAP - 1)
      return Array.from(
        {length: last - first + 1}, (_, i) => lineRow(run, file, first + i, longest));
    const onclick = () => {
      for (let number = first; number <= Math.min(last, first + 500); number++)
        shown.add(number);
      render();
    };
    return html("tr", {},
      ["td.roomy", "td", "td", "td.roomy", "td", "td.roomy", "td.number"].map((tag) => html(tag)),
      html("td.source", {}, html("button", {onclick}, `⋯ ${count(last - first + 1)} lines`)));
  };
  const render = () => {
    const numbers = [...shown].sort((a, b) => a - b), end = numbers.at(-1) ?? 0;
    const rows = numbers.map((number, i) => {
      const next = (numbers[i - 1] ?? 0) + 1;
      return [next < number && gapRow(next, number - 1), lineRow(run, file, number, longest)];
    });
    body.replaceChildren();
    fill(body, {}, [rows, end < file.text.length && gapRow(end + 1, file.text.length)]);
  };
  const facts = [
    run.share(file.seconds), file.isMain && file.runs > 1 && plural(file.runs, "run"),
    file.isCut && "only its first MiB is shown"
  ];
  const details = html("details", {open: isOpen, ontoggle: () => body.hasChildNodes() || render()},
    html("summary", {}, html("b", {}, file.name), " ", soft(facts.filter(Boolean).join(" · "))),
    html("div.scrolls", {},
      html("table.lines", {},
        headings("th.roomy:", "th:Time", "th.text:Device", "th.roomy:Runs", "th:Hits",
          "th.roomy:Saved", "th:", "th:"),
        body)));
  file.reveal = (number) => {
    details.open = true;
    shown.add(number);
    render();
    return body.querySelector(`[data-line="${number}"]`);
  };
  if (isOpen) render();
  return details;
}

function scriptSection(run) {
  if (run.files.length === 0 && run.unlisted_runs === 0) return undefined;
  const files =
    run.files.filter((file) => file.isMain || file.lines.size > 0 || linesToShow(file).length > 0);
  const isOpen = (file) =>
    (file.isMain && run.scripts.length <= 3) || file.seconds >= 0.05 * run.total;
  return section("script", run.scripts.length > 1 ? "Scripts" : "Script",
    soft(
      "A line's time includes the transfers that it waited for. Point at a figure for its operators."),
    files.map((file) => fileView(run, file, isOpen(file))),
    run.unlisted_runs > 0 &&
      note(`${plural(run.unlisted_runs, "run")} of scripts began beside another, or after ` +
        "64 different ones. The work of that time is in the totals, but on no line."));
}
