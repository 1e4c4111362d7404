// Lays out DOT with Graphviz, which can take long for a large machine.
import { instance } from "@viz-js/viz";

// This Graphviz cannot measure text. It knows Verdana's widths, which Linux's DejaVu Sans shares.
const FONT = 'fontname="Verdana"';

const graphviz = instance();

/** @param {MessageEvent<string[]>} event */
self.onmessage = async ({ data: texts }) => {
  const viz = await graphviz;
  postMessage(
    texts.map(
      (dot) =>
        viz.render(dot.replaceAll('fontname="Helvetica"', FONT), { format: "svg" }).output ?? "",
    ),
  );
};
