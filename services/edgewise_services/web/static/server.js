// How the server is doing. Every view keeps an eye on it, so that none shows old news as current.

import { call } from "./api.js";
import { sleep } from "./dom.js";
import { tell } from "./events.js";

const PAUSE_SECONDS = 3;
const PATIENCE_SECONDS = 10;

/** The latest `status`, and the `problem` that the latest look met, if any. */
export const server = { status: null, problem: null };

let looking = null;

export const refreshStatus = () => (looking ??= look().finally(() => (looking = null)));

export async function followStatus() {
  document.addEventListener("visibilitychange", () => document.hidden || refreshStatus());
  for (;;) {
    await sleep(PAUSE_SECONDS);
    if (!document.hidden) await refreshStatus();
  }
}

async function look() {
  try {
    const before = server.status;
    server.status = await call("GET", "status", {}, { patience: PATIENCE_SECONDS });
    if (server.status.searchable < before?.searchable) tell("deleted", new Set());
    server.problem = null;
  } catch (error) {
    server.problem = error;
  }
  tell("status", server);
}
