// Calls to the HTTP API.

import { sentence } from "./format.js";

/** A call is given up after this much silence, since a suspended server never hangs up. */
export const PATIENCE_SECONDS = 60;
const OUTAGE_STATUSES = new Set([0, 401, 408, 429, 502, 503, 504]);
const OWN_REASONS = {
  0: "The server does not answer. Check that it is running.",
  401: "You are signed out.",
};

/** What the caller may do, and the server's limits. It is filled in before any view shows. */
export const session = {};

export class ApiError extends Error {
  constructor(status, reason) {
    super(OWN_REASONS[status] ?? sentence(reason ?? `the server answered ${status}`));
    this.status = status;
    /** Whether the same call may well work later. */
    this.passing = OUTAGE_STATUSES.has(status) || status >= 500;
    /** Whether it says nothing about the call itself, so that waiting is the remedy. */
    this.isOutage = OUTAGE_STATUSES.has(status);
  }
}

/** A query string. An array repeats its name, and empty values are left out. */
export function queryString(parameters) {
  const pairs = Object.entries(parameters).flatMap(([name, value]) =>
    [value].flat().map((one) => [name, one]),
  );
  const text = String(new URLSearchParams(pairs.filter(([, value]) => value || value === 0)));
  return text && `?${text.replaceAll("%2C", ",")}`;
}

export const apiUrl = (path, parameters = {}) => `v1/${path}${queryString(parameters)}`;
export const pictureUrl = (id, view) => apiUrl(`pictures/${encodeURIComponent(id)}`, { view });

/** The options are `body`, `signal`, `onProgress(bytes sent)` and `patience`, in seconds. */
export async function call(method, path, parameters, options = {}) {
  const { body, signal } = options;
  signal?.throwIfAborted();
  const { status, response } = await exchange(method, apiUrl(path, parameters), options);
  signal?.throwIfAborted();
  if (status >= 200 && status < 300) return response;
  if (!status && body instanceof File) await readStart(body, 1); // a lost file looks like a lost server
  throw new ApiError(status, response?.error);
}

export const get = (path, parameters, signal) => call("GET", path, parameters, { signal });
export const getImage = (id, signal) => get(`images/${encodeURIComponent(id)}`, {}, signal);

export async function readStart(file, length) {
  try {
    // A file that has vanished has the size 0, and any slice of it reads well.
    return new Uint8Array(await (file.size ? file.slice(0, length) : file).arrayBuffer());
  } catch {
    throw new Error("The file cannot be read. It may have been moved or changed: choose it again.");
  }
}

/** It uses XMLHttpRequest, since `fetch` cannot tell how far an upload has got. */
function exchange(method, url, { body, signal, onProgress, patience = PATIENCE_SECONDS }) {
  const request = new XMLHttpRequest();
  const abort = () => request.abort();
  let timer;
  const restartTimer = () => {
    clearTimeout(timer);
    timer = setTimeout(abort, patience * 1000);
  };
  return new Promise((resolve) => {
    request.open(method, url);
    request.responseType = "json";
    request.onprogress = restartTimer;
    request.upload.onprogress = ({ loaded }) => {
      restartTimer();
      onProgress?.(loaded);
    };
    request.onloadend = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", abort);
      resolve(request);
    };
    signal?.addEventListener("abort", abort);
    restartTimer();
    request.send(body);
  });
}
