// Calls to the HTTP API.

import { sentence } from "./format.js";

/** What the caller may do, and the server's limits. It is filled in before any view shows. */
export const session = {};

export class ApiError extends Error {
  constructor(status, reason) {
    super(
      status
        ? sentence(reason ?? `the server answered ${status}`)
        : "The server does not answer. Check that it is running.",
    );
    this.status = status;
    this.passing = !status || status === 429 || status >= 500;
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

/** It uses XMLHttpRequest, since `fetch` cannot tell how far an upload has got. */
export function call(method, path, parameters, { body, signal, onProgress } = {}) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const abort = () => request.abort();
    signal?.throwIfAborted();
    signal?.addEventListener("abort", abort);
    request.open(method, apiUrl(path, parameters));
    request.responseType = "json";
    if (onProgress) request.upload.onprogress = (event) => onProgress(event.loaded);
    request.onloadend = () => {
      signal?.removeEventListener("abort", abort);
      if (request.status === 401) location.reload(); // which shows the sign-in page, at this same address
      if (request.status >= 200 && request.status < 300) resolve(request.response);
      else reject(new ApiError(request.status, request.response?.error));
    };
    request.send(body);
  });
}

export const get = (path, parameters, signal) => call("GET", path, parameters, { signal });
