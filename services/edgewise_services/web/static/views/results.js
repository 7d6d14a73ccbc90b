// The pages of one search, or of the pictures added last, for as far as they have been fetched.

import { call, get } from "../api.js";
import { arrivalTile, tile } from "../tile.js";

const PAGE = 24;
const MOST_HITS = 1000; // the API ranks no further

export class Results {
  /** Each image or hit, with its tile. */
  tiles = new Map();
  /** Null until the first page has come. */
  hasMore = null;
  /** Why the latest page did not come. */
  error = null;
  #token;

  /** Without a `query`, they are the pictures added last. */
  constructor(query, filters) {
    Object.assign(this, { query, filters });
  }

  async fetchMore(signal) {
    this.error = null;
    try {
      const [items, build] = this.query
        ? [await this.#hits(signal), tile]
        : [await this.#latest(signal), arrivalTile];
      const seen = new Set([...this.tiles.keys()].map(({ id }) => id));
      for (const item of items) if (!seen.has(item.id)) this.tiles.set(item, build(item));
    } catch (error) {
      if (!signal.aborted) this.error = error;
    }
  }

  drop(items) {
    for (const image of this.tiles.keys()) if (items.has(image.item_id)) this.tiles.delete(image);
  }

  async #hits(signal) {
    const { body, ...asked } = this.query;
    const page = { offset: this.tiles.size, limit: Math.min(PAGE, MOST_HITS - this.tiles.size) };
    const { hits } = await call("POST", "search", { ...asked, ...this.filters, ...page }, { body, signal });
    this.hasMore = hits.length === PAGE && page.offset + PAGE < MOST_HITS;
    return hits;
  }

  async #latest(signal) {
    const page = await get("images", { ...this.filters, page_size: PAGE, page_token: this.#token }, signal);
    [this.#token, this.hasMore] = [page.next_page_token, Boolean(page.next_page_token)];
    return page.images;
  }
}
