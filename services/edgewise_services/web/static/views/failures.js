// The live view's list of files that could not be added.

import { call, get } from "../api.js";
import { $, failure, h, icon, reporting, showList, toast } from "../dom.js";
import { count, counted, sentence } from "../format.js";
import { server } from "../server.js";

const PAGE = 10;

/** The tokens that lead to the page on show. */
const tokens = [];
let nextToken = null;

export async function refreshFailures(signal) {
  const [{ failed }, token] = [server.status, tokens.at(-1)];
  const asked = { state: "failed", page_size: PAGE, page_token: token };
  const { images, next_page_token } = failed ? await get("images", asked, signal) : { images: [] };
  if (token !== tokens.at(-1)) return; // the page was turned meanwhile
  if (!images.length && tokens.pop()) return refreshFailures(signal);
  nextToken = next_page_token;
  const first = tokens.length * PAGE;
  $("#failed").hidden = !images.length;
  $("#failed-pages").hidden = !token && !nextToken;
  $("#failed-pages span").textContent =
    `${count(first + 1)}–${count(first + images.length)} of ${count(failed)}`;
  $("#newer-failures").disabled = !token;
  $("#older-failures").disabled = !nextToken;
  showList($("#failed ul"), images, failedImage, h("li"));
}

function failedImage({ id, name, source, failure: reason }) {
  const onclick = reporting(() => call("DELETE", "images", { id }));
  const dismiss = h(
    "button.quiet.writes",
    { onclick, "aria-label": `Dismiss ${name}`, title: "Dismiss" },
    icon("cross"),
  );
  return failure(name, `${sentence(reason)} Source: ${source}.`, dismiss);
}

$("#newer-failures").onclick = reporting(async () => {
  tokens.pop();
  await refreshFailures();
});
$("#older-failures").onclick = reporting(async () => {
  if (nextToken && nextToken !== tokens.at(-1)) tokens.push(nextToken);
  await refreshFailures();
});
$("#replay").onclick = reporting(async () => {
  const { replayed } = await call("POST", "replay");
  toast(
    replayed
      ? `Trying ${counted(replayed, "picture")} again.`
      : "These files could not be read at all. Mend them, and add them again.",
  );
});
