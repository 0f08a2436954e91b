// Boosted trees: the phases, each fit's learning curves and importances, and each search's ranking.

const SET_COLOURS = ["cpu", "transfers", "gpu", "files", "allocation", "ranks"];
const CURVE_HEIGHT = 210;

function pointsOf(fit, scores) {
  return scores.map((value, i) => ({round: fit.scored_rounds[i], score: value}))
    .filter((point) => point.score !== null);
}

function phaseSection(run) {
  if (run.phases.length === 0) return undefined;
  const longest = highest(run.phases, (phase) => phase.seconds);
  const on = (phase, device) => phase.work.filter((site) => site.device === device);
  return section("phases", "Phases", undefined,
    table(headings("th.text:Phase", "th.text:Device", "th.wide.roomy:", "th:Time", "th:Share",
            "th.roomy:Steps", "th:Hits", "th.roomy:Saved"),
      run.phases,
      (phase) => html("tr", {}, html("td.text", {}, phase.name), html("td.text", {}, ["cpu",
        "gpu"].filter((device) => on(phase, device).length > 0).map(chip)),
        html("td.roomy", {},
          bar(...["cpu", "gpu"].map(
            (device) => [device, tally(on(phase, device)).seconds / longest]))),
        html("td", {}, duration(phase.seconds)), html("td", {}, percent(phase.seconds / run.total)),
        html("td.roomy", {}, count(phase.runs)),
        html("td.saving", {}, phase.hits > 0 && count(phase.hits)),
        html("td.saving.roomy", {}, phase.saved > 0 && duration(phase.saved))),
      PHASES.length));
}

function plotCurves(fit, curves, best, width) {
  const points = curves.flatMap((curve) => curve.points);
  const top = highest(points, (point) => point.score),
        bottom = -highest(points, (point) => -point.score);
  const margin = 0.06 * (top - bottom) || 0.05 * Math.abs(top) || 1;
  const first = fit.scored_rounds[0] - 1, last = fit.scored_rounds.at(-1);
  const left = 46, right = width - 10, floor = CURVE_HEIGHT - 20;
  const x = (round) => left + (right - left) * (round - first) / (last - first);
  const y = (value) => floor * (top + margin - value) / (top - bottom + 2 * margin);
  const guide = svg("line", {class: "guide", y2: floor, visibility: "hidden"});

  const onpointermove = (event) => {
    const pointer = event.clientX - event.currentTarget.getBoundingClientRect().left;
    const [round] = falling(fit.scored_rounds, (each) => -Math.abs(x(each) - pointer));
    fill(guide, {x1: x(round), x2: x(round), visibility: "visible"}, []);
    showTip(event, `Round ${count(round)}`,
      curves.map((curve) => `${curve.name}: ${
                   score(curve.points.find((point) => point.round === round)?.score ?? null)}`));
  };
  const onpointerleave = () => {
    guide.setAttribute("visibility", "hidden");
    hideTip();
  };
  return svg("svg", {
    width,
    height: CURVE_HEIGHT,
    role: "img",
    "aria-label": "Scores by round",
    onpointermove,
    onpointerleave
  },
    ticks(bottom - margin, top + margin, 5)
      .values.map(
        (value) => [svg("line", {class: "rule", x1: left, x2: right, y1: y(value), y2: y(value)}),
          svg("text", {x: left - 6, y: y(value) + 4, "text-anchor": "end"}, digits(value, 6))]),
    ticks(first, last, width / 80)
      .values.filter(Number.isInteger)
      .map((round) =>
             svg("text", {x: x(round), y: floor + 16, "text-anchor": "middle"}, count(round))),
    curves.map(
      ({colour, points: own}) => [svg("polyline", {
        class: "curve",
        colour,
        points: own.map((point) => `${x(point.round)},${y(point.score)}`).join(" ")
      }),
        svg("circle",
          {class: "dot", colour, r: 3, cx: x(own.at(-1).round), cy: y(own.at(-1).score)})]),
    best &&
      [
        svg("line", {class: "guide", x1: x(best), x2: x(best), y2: floor}),
        svg("text", {x: x(best) - 4, y: 10, "text-anchor": "end"}, "best")
      ],
    guide);
}

function curveChart(fit, metric) {
  const nameOfSet = (i) => (i === 0 ? "training"
      : metric.sets.length > 2      ? `validation ${i}`
                                    : "validation");
  const curves = metric.sets
                   .map((scores, i) => ({
                     name: nameOfSet(i),
                     colour: SET_COLOURS[i % SET_COLOURS.length],
                     points: pointsOf(fit, scores)
                   }))
                   .filter((curve) => curve.points.length > 0);
  if (curves.length === 0) return undefined;
  const plot = html("div", {style: `height: ${CURVE_HEIGHT}px; contain: inline-size`});
  whenSized(plot, (width) => plot.replaceChildren(plotCurves(fit, curves, fit.best_round, width)));
  return html("div", {},
    html("h3", {}, `${metric.name} by round `,
      soft(metric.higher_is_better ? "· higher is better" : "· lower is better")),
    plot,
    html("div.legend", {},
      curves.map(({name, colour, points}) =>
                   html("span", {colour}, `${name} `, soft(score(points.at(-1).score))))));
}

function importanceChart(fit) {
  if (!(fit.importances?.length > 0)) return undefined;
  const nameOfFeature = (feature) => feature.name ?? `f${feature.index}`;
  return html("div.importances", {},
    html("h3", {}, "Importance ",
      soft(`· the trees use ${count(fit.features_used)} of ${plural(fit.features, "feature")}`)),
    table(headings("th.text:Feature", "th.wide:", "th:Gain", "th:Splits"), fit.importances,
      (feature) => html("tr", {},
        html("td.text.name", {title: nameOfFeature(feature)}, nameOfFeature(feature)),
        html("td", {}, bar(["cpu", feature.share / fit.importances[0].share])),
        html("td", {}, percent(feature.share)), html("td", {}, count(feature.splits))),
      10));
}

function fitView(run, fit, index) {
  const {count: made, latest} = run.fits;
  const facts =
    [
      fit.objective,
      `${plural(fit.rows, "row")}${run.settings.ranks > 1 ? " on rank 0" : ""}`,
      `${plural(fit.rounds, "round")} on the ${fit.device.toUpperCase()}`,
      fit.rounds_at_hand > 0 &&
        `${count(fit.rounds_at_hand)} of them from the cache or a checkpoint`,
    ].filter(Boolean)
      .join(" · ");
  const charts = fit.metrics.map((metric) => curveChart(fit, metric)).filter(Boolean);
  return html("details.fit", {open: index >= latest.length - 2},
    html("summary", {},
      made > 1 && html("b", {}, `Fit ${count(made - latest.length + index + 1)} `), soft(facts)),
    html("div.columns", {}, charts, importanceChart(fit)),
    charts.length === 0 &&
      note("This fit was not scored. A validation set gives it a learning curve."));
}

function latestOf(notes, plurals) {
  return notes.count > notes.latest.length &&
    soft(`The last ${notes.latest.length} of ${count(notes.count)} ${plurals}.`);
}

function fitSection(run) {
  if (run.fits.count === 0) return undefined;
  return section("fits", run.fits.count > 1 ? "Models" : "Model", latestOf(run.fits, "fits"),
    run.fits.latest.map((fit, i) => fitView(run, fit, i)));
}

/** Each fold's score and their mean, on a scale that all rows share. */
function spread(candidate, least, most) {
  const dot = (kind, value, r) => value !== null && svg("circle", {
    class: kind,
    colour: "cpu",
    r,
    cy: 7,
    cx: `${100 * (value - least) / (most - least || 1)}%`
  });
  return svg("svg", {width: "100%", height: 14},
    svg("line", {class: "rule", x2: "100%", y1: 7, y2: 7}),
    candidate.scores.map((value) => dot("fold", value, 2.5)), dot("dot", candidate.mean, 4));
}

function searchSection(run, search, index) {
  const {candidates} = search;
  const keys = [...new Set(candidates.flatMap((candidate) => Object.keys(candidate.parameters)))];
  const scores = candidates.flatMap((candidate) => [candidate.mean, ...candidate.scores])
                   .filter((value) => value !== null);
  const least = -highest(scores, (value) => -value), most = highest(scores, (value) => value);
  const remark = `${plural(search.count, "candidate")} over ${plural(search.folds, "fold")}; ` +
    `${search.higher_is_better ? "higher" : "lower"} ${search.scoring} is better.` +
    (search.count > candidates.length ? ` These are the best ${candidates.length}.` : "");
  const number = run.searches.count - run.searches.latest.length + index + 1;
  return section(`search-${number}`, run.searches.count > 1 ? `Search ${number}` : "Search",
    soft(remark),
    table(headings("th:Rank", ...keys.map((key) => `th:${key}`), "th:Rounds",
            `th:${search.scoring}`, "th:Deviation", "th.text.wide.roomy:Each fold, and the mean"),
      candidates,
      (candidate) => html(candidate.rank === 1 ? "tr.best" : "tr", {},
        html("td", {}, count(candidate.rank)),
        keys.map(
          (key) => html("td.name", {title: candidate.parameters[key]}, candidate.parameters[key])),
        html("td", {}, count(candidate.rounds)),
        html("td", {}, candidate.mean === null ? "none" : candidate.mean.toPrecision(5)),
        html("td", {}, candidate.deviation !== null && candidate.deviation.toPrecision(2)),
        html("td.roomy", {}, spread(candidate, least, most))),
      15));
}
