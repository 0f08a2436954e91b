function layOutPage() {
  const run = describeRun(JSON.parse(document.getElementById("record").textContent));
  document.title = `${shorten(run.title, 80) || "A run"} · Lineal report`;
  fill(document.querySelector("main"), {}, [
    heading(run),
    banners(run),
    tiles(run),
    verdict(run),
    timeline(run),
    scriptSection(run),
    run.searches.latest.map((search, i) => searchSection(run, search, i)),
    fitSection(run),
    phaseSection(run),
    operatorTable(run),
    note(
      "Times are the clock's. Savings are the cost model's estimate of the work on the CPU, since that work never ran."),
  ]);
  addEventListener("scroll", hideTip);
}

layOutPage();
