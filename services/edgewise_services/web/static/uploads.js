// The queue of uploads. It waits out an outage, and every file ends in exactly one of its counts.

import { call, readStart, session } from "./api.js";
import { sleep } from "./dom.js";
import { kindsOf } from "./files.js";
import { bytes } from "./format.js";
import { refreshStatus, server } from "./server.js";

const AT_ONCE = 3; // of a browser's six connections
const ATTEMPTS = 3; // for a fault that the file itself may be causing
const RETRY_SECONDS = 1;
const PATIENCE_SECONDS = 3600; // the answer comes once a whole video is analysed
const WANTED_KINDS = new Set(["pictures", "videos"]);

/** Each job is a file, or a folder's `files` that are still to be sorted. */
export class UploadQueue {
  #waiting = [];
  #active = new Set();

  /** The listeners are `onChange()`, `onAdded(result)`, `onFailed(name, reason)` and `onPassedOver(kind, name)`. */
  constructor(listeners) {
    Object.assign(this, listeners);
    this.#reset();
  }

  get isBusy() {
    return this.#active.size > 0;
  }

  /** Whether all that is left has been told to stop, and is only awaiting its answer. */
  get isStopping() {
    return this.isBusy && [...this.#active].every((job) => job.isStopped);
  }

  /** The error that the queue is waiting out, if any. */
  get outage() {
    return [...this.#active].find((job) => job.outage)?.outage;
  }

  get left() {
    return this.total - Object.values(this.counts).reduce((sum, count) => sum + count);
  }

  /** From 0 to 1. A file that has been sent still has to be analysed, so sending counts for half. */
  get progress() {
    const partly = [...this.#active].reduce((sum, job) => sum + (job.sent ?? 0) / 2, 0);
    return (this.total - this.left + partly) / (this.total || 1);
  }

  add(found, details) {
    if (!this.isBusy) this.#reset();
    this.total += found.length;
    const files = found.filter(({ inFolder }) => inFolder);
    for (const item of found) if (!item.inFolder) this.#waiting.push({ ...item, details });
    if (files.length) this.#waiting.push({ files, details });
    this.#advance();
  }

  /** Files that are on their way get to finish, since the server may have them already. */
  stop() {
    for (const job of this.#waiting.splice(0)) this.#count(job, "notSent");
    for (const job of this.#active) job.isStopped = true;
    this.onChange();
  }

  abort() {
    this.stop();
    for (const job of this.#active) job.aborter.abort();
  }

  #reset() {
    this.total = 0;
    this.counts = { added: 0, unchanged: 0, failed: 0, passedOver: 0, unconfirmed: 0, notSent: 0 };
  }

  #count(job, outcome) {
    this.counts[outcome] += job.files?.length ?? 1;
  }

  #advance() {
    while (this.#active.size < AT_ONCE && this.#waiting.length) this.#run(this.#waiting.shift());
    this.onChange();
  }

  async #run(job) {
    job.aborter = new AbortController();
    this.#active.add(job);
    try {
      await this.#persist(job, () => (job.files ? this.#sort(job) : this.#send(job)));
    } catch (error) {
      if (job.isStopped && (error.passing || job.aborter.signal.aborted)) {
        this.#count(job, job.mayHaveArrived ? "unconfirmed" : "notSent");
      } else {
        this.#count(job, "failed");
        for (const { name } of job.files ?? [job]) this.onFailed(name, error.message);
      }
    }
    this.#active.delete(job);
    this.#advance();
  }

  async #persist(job, action) {
    for (let faults = 0; ;) {
      try {
        return await action();
      } catch (error) {
        if (!error.passing || job.isStopped) throw error;
        if (!error.status) await refreshStatus();
        // A server that answers other calls is hanging up on this one, as a proxy does past its size limit.
        const isOutage = error.status ? error.isOutage : Boolean(server.problem);
        if (!isOutage && ++faults === ATTEMPTS)
          throw error.status ? error : new Error("The connection broke each time that it was sent.");
        Object.assign(job, { outage: error, sent: 0 });
        this.onChange();
        await sleep(RETRY_SECONDS);
        if (job.isStopped) throw error;
      }
    }
  }

  async #sort(job) {
    const kinds = await kindsOf(job.files, job.aborter.signal);
    for (const item of job.files) {
      const kind = kinds.get(item.name);
      if (!WANTED_KINDS.has(kind)) {
        this.#count(item, "passedOver");
        this.onPassedOver(kind, item.name);
      } else if (job.isStopped) this.#count(item, "notSent");
      else this.#waiting.push({ ...item, details: job.details });
    }
  }

  async #send(job) {
    const { file, name, details } = job;
    await readStart(file, 1);
    if (file.size > session.max_upload_bytes)
      throw new Error(`It has ${bytes(file.size)}, but the limit is ${bytes(session.max_upload_bytes)}.`);
    const isRepeat = job.mayHaveArrived;
    const onProgress = (sent) => {
      Object.assign(job, { outage: null, sent: sent / file.size, mayHaveArrived: true });
      this.onChange();
    };
    const options = { body: file, signal: job.aborter.signal, onProgress, patience: PATIENCE_SECONDS };
    const result = await call("POST", "images", { name, ...details }, options).catch((error) => {
      if (error.status) job.mayHaveArrived = isRepeat; // a refusal is an answer
      throw error;
    });
    this.#count(job, result.status === "unchanged" && !isRepeat ? "unchanged" : "added");
    this.onAdded(result);
  }
}
