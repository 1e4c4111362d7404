// What the user sees of a game, for a link and for a reload of the page.
import { attempt } from "./drafts.js";
import { hasUserInput } from "./game.js";
import { checkedScene, fitsInLink } from "./link.js";

const KEPT = "lodestate.scene";

/** @typedef {import("./player.js").Player} Player */

/** A game that has only been watched begins afresh. @param {Player} player @returns {Scene} */
function sceneOfGame({ game, opening, view, isPlaying }) {
  if (!game) return opening;
  const { inputs } = game;
  const isWatched = isPlaying && !hasUserInput(inputs);
  if (isWatched || !fitsInLink(inputs)) return { inputs: [], agent: view?.agent };
  return { inputs, agent: view?.agent, position: game.isInPast ? game.position : undefined };
}

/** @param {Player} player @returns {Promise<{ scene: Scene, words: string }>} */
export async function sceneToShare(player) {
  const { recording, panels } = player;
  if (recording === "playtest" || recording === "run") {
    const place = panels.isOpen && !panels.inspector.playing ? panels.place() : {};
    const what = recording === "run" ? "runs it as a script" : "opens on its playtest";
    return { scene: { inputs: [], recording, ...place }, words: `It holds the text, and ${what}.` };
  }
  await player.game?.inTurn(async () => {}); // The user's last input may still be on its way.
  const { game } = player;
  const scene = sceneOfGame(player);
  if (!scene.inputs.length) {
    const isTooLong = game && !fitsInLink(game.inputs);
    return { scene, words: `It holds the text.${isTooLong ? " The game is too long for it." : ""}` };
  }
  let words = "It holds the text, and the input of this game.";
  if (scene.inputs.some(({ kind }) => kind === "line"))
    words += " That includes what you typed at the prompt.";
  if (scene.position !== undefined) words += " It opens at the tick that you went back to.";
  // A link must not give away text that was deleted, so it cannot repeat a game with edits in it.
  if (game && game.done[0]?.files !== game.project.files) {
    await player.restart(scene.inputs, false);
    panels.goTo(scene);
    words += " The input was played again on your edited text, so you see what the link shows.";
  }
  return { scene, words };
}

/** @param {Player} player */
export function keepScene(player) {
  const scene = { ...sceneOfGame(player), plays: player.isPlaying };
  attempt(() => sessionStorage.removeItem(KEPT));
  if (hasUserInput(scene.inputs)) attempt(() => sessionStorage.setItem(KEPT, JSON.stringify(scene)));
}

/** Only a reload opens the same project again. @returns {Scene | undefined} */
export function keptScene() {
  const [visit] = /** @type {PerformanceNavigationTiming[]} */ (
    performance.getEntriesByType("navigation")
  );
  if (visit?.type !== "reload") return undefined;
  return attempt(() => checkedScene(JSON.parse(sessionStorage[KEPT])));
}
