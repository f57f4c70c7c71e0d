// The stored formulas: the figures that a selection shares, or those that mark each of its groups.

const withMinus = (text) => text.replaceAll("-", "−");
const formulaName = (formula) => (formula.name === formula.definition ? withMinus(formula.name) : withSigns(formula.name));
const atNamedPitch = ({ name, examples }) => examples.find(([, , , firstName]) => name.startsWith(`${firstName} `)) ?? examples[0];
const qValue = ({ q_value }) => (q_value < 0.001 ? "q < 0.001" : `q = ${q_value.toFixed(3)}`);

let asked = null; // What the form says.

async function formulasView(place) {
  const { formulas, question, citation: source } = await loadFormulas();
  asked ??= { by: question?.by?.replace(/^"|"$/g, "") ?? "", at: question?.at ?? "anywhere", count: question?.count[0] ?? "intervals", min_notes: String(question?.min_notes ?? 4) };
  const heading = [html("h1", {}, question?.by ? "Contrasts between groups" : "Formulas"), isLive && questionForm(place)];
  if (!formulas.length) {
    return [heading, notice("No formulas are stored. They are the figures that many tunes share, or that tell one group of songs from the others.")];
  }
  const groups = Map.groupBy(formulas, (formula) => formula.group_name);
  const listed = groups.get(place.group) ?? [...groups.values()][0];
  const chosen = listed.find(({ definition }) => definition === place.formula) ?? listed[0];
  const here = { ...filterOf(place), page: "formulas", group: chosen.group_name ?? undefined };
  const longest = greatest(listed.flatMap((formula) => [formula.share_inside, formula.share_outside ?? formula.share_expected]));
  const card = (formula) =>
    html("article", { class: classes("card motif", formula === chosen && "chosen"), style: `--motif:${COLOURS[0]}` },
      html("header", {},
        html("span", { class: "badge" }, formula.rank),
        link(formulaName(formula), { ...here, formula: formula.definition }, { class: "heading whole", "aria-current": formula === chosen, "data-key": formula.definition })),
      formula.examples.length > 0 && awaited(`formula ${formula.formula_id}`, 70, loadPassage(atNamedPitch(formula)), (passage) =>
        excerpt(passage, COLOURS[0], `formula ${formula.formula_id} line`, { isBrief: true, size: 0.95 })),
      shareBars(formula, longest));
  return [
    heading,
    quiet(sentence([
      `${counted(question.selection.songs, "song")} of ${counted(question.selection.families, "family", "families")}`,
      question.where && `where ${question.where.replaceAll("::varchar", "")}`, question.by && `grouped by ${question.by}`,
      `counting ${question.count.join(" and ")}`, question.at !== "anywhere" && `at the ${question.at} of a phrase`,
    ])),
    question.by && html("nav", { class: "tabs", "aria-label": "Groups" },
      [...groups.keys()].map((group) => link(group, { ...here, group }, { "aria-current": group === chosen.group_name }))),
    html("div", { class: "family of-occurrences" },
      html("nav", { class: "ranking", "aria-label": "Formulas" }, paged("motifs", listed, Math.max(MOTIFS_AT_ONCE, chosen.rank), card, { fetched: true })),
      html("section", {}, formulaDetails(chosen), quiet(`To cite: ${source}`))),
  ];
}

function shareBars(formula, longest) {
  const others = formula.group_name === null ? ["by chance", formula.share_expected] : ["the others", formula.share_outside];
  const bar = ([label, share], className) =>
    [html("span", {}, label), html("span", { class: className, style: `--share:${share / longest}` }), html("span", {}, percent(share))];
  return html("div", { class: "shares" }, bar([formula.group_name === null ? "found in" : "this group", formula.share_inside], "share"), bar(others, "share other"));
}

function formulaDetails(formula) {
  const { song_count, family_count, occurrence_count, share_inside, examples, variants, group_name } = formula;
  const where = `It occurs ${counted(occurrence_count, "time")}, in ${counted(song_count, "song")} of ${counted(family_count, "family", "families")}`;
  const share = `With each family counted once, that is ${percent(share_inside)}`;
  const odds = (name) => formula[`odds_${name}`].toFixed(1);
  return [
    html("div", { class: "title" },
      html("div", {},
        html("h2", {}, formulaName(formula)),
        quiet(sentence([formula.name !== formula.definition && withMinus(formula.definition), formula.degrees && `mostly on degrees ${formula.degrees}`]))),
      figureButtons({ formula: formula.formula_id })),
    html("p", {}, group_name === null
      ? `${where}. ${share}, where chance gives ${percent(formula.share_expected)}.`
      : `${where} of the group “${group_name}”. ${share}, against ${percent(formula.share_outside)} of the others. ` +
        `The odds ratio is ${odds("ratio")} (95% interval ${odds("low")}–${odds("high")}), and ${qValue(formula)}.`),
    variants.length > 0 && quiet("Close variants, counted apart: ", variants.map((one) => `${formulaName(one)} (${counted(one.song_count, "song")})`).join("; "), "."),
    examples.length < occurrence_count && quiet(`These ${examples.length} examples are drawn at random, from different families first.`),
    paged("examples", examples, 24, (example) => awaitedCard(example), { className: "grid", fetched: true }),
  ];
}

function questionForm(place) {
  const choice = (name, label, options) => menu(label, options, asked[name], (value) => (asked = { ...asked, [name]: value }));
  const among = songsMeeting(place);
  const groupings = tellingColumns(among).filter((column) => column !== "family").map((column) => [column, `that tell groups apart by ${columnName(column)}`]);
  if (!groupings.some(([column]) => column === asked.by)) asked.by = "";
  function onsubmit(event) {
    event.preventDefault();
    const body = { ...asked, by: asked.by || undefined, min_notes: Number(asked.min_notes), where: Object.fromEntries(conditionsOf(place)) };
    enqueue("count", body, "Finding formulas");
  }
  return html("form", { class: "card question", onsubmit },
    html("div", { class: "actions" }, `Among ${counted(among.length, "song")}`, conditionControls(place)),
    html("div", { class: "actions" },
      "find figures",
      choice("by", "Groups", [["", "that they share"], ...groupings]),
      choice("at", "Place", [["anywhere", "anywhere"], ["opening", "at openings"], ["cadence", "at cadences"]]),
      choice("count", "What is counted", [["intervals", "by intervals"], ["degrees", "by degrees"], ["rhythm", "by rhythm"]]),
      choice("min_notes", "Fewest notes", range(3, 12).map((notes) => [String(notes), `of ${notes} notes or more`])),
      html("button", { class: "primary", "data-key": "count" }, "Find formulas")));
}
