// Adjust Sphinx's search page: a statement's own page ranks first, and snippets show no TeX.

const STATEMENT_BOOST = 1000;

/**
 * @param {{htmlToText: (html: string, anchor: string) => string}} search
 * @param {{score?: (result: [string, string, string, string, number]) => number}} scorer
 * @param {{SHOW_SEARCH_SUMMARY: boolean}} options
 */
export function configureSearch(search, scorer, options) {
  const query = new URLSearchParams(location.search).get("q") ?? "";
  // The page's name is the statement's id: "Prop. 2" and "Proposition 2" both mean `prop2`.
  const [, kind, number] =
    query.toLowerCase().match(/(def|lemma|claim|prop|theorem)[a-z.]*\s+(\d+)/) ?? [];
  scorer.score = ([pageName, , anchor, , score]) =>
    pageName === `statements/${kind}${number}` && !anchor ? score + STATEMENT_BOOST : score;

  // A snippet needs `fetch`, which a local file may not use.
  options.SHOW_SEARCH_SUMMARY = location.protocol !== "file:";
  const { htmlToText } = search;
  search.htmlToText = (html, anchor) => {
    const page = new DOMParser().parseFromString(html, "text/html");
    for (const element of page.querySelectorAll("svg, h1, .no-search")) element.remove();
    for (const formula of page.querySelectorAll(".math"))
      formula.textContent = formula.getAttribute("data-text");
    return htmlToText(page.body.innerHTML, anchor) || " ";
  };
}
