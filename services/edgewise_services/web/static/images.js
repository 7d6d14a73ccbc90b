// Pictures from the server. One that fails is marked "gone" or "failed", and a failed one is tried again.

import { h } from "./dom.js";
import { on } from "./events.js";

export function servedImage(src, attributes = {}) {
  const image = h("img", { alt: "", ...attributes, src });
  image.onload = () => delete image.dataset.fault;
  image.onerror = async () => {
    image.dataset.fault = "failed";
    const response = await fetch(image.src).catch(() => null); // an <img> is not told the status
    if (response?.status === 404 && response.url === image.src) image.dataset.fault = "gone";
  };
  return image;
}

on("status", ({ problem }) => {
  if (problem) return;
  for (const image of document.querySelectorAll("img[data-fault=failed]")) {
    delete image.dataset.fault;
    image.setAttribute("src", image.src);
  }
});
