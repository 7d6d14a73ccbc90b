// From what was picked or dropped to a list of {file, name, inFolder}, and from a folder to its pictures.

import { call, readStart } from "./api.js";

const STARTS_IN_A_CALL = 500;

export const pickedFiles = (files) =>
  [...files].map((file) => ({
    file,
    name: file.webkitRelativePath || file.name,
    inFolder: Boolean(file.webkitRelativePath),
  }));

export async function droppedFiles(transfer) {
  // A drop's contents are gone once its event returns, so all of this comes before the first await.
  if (!holdsFolder(transfer)) return pickedFiles(transfer.files);
  return (await Promise.all(entriesOf(transfer).map(walk))).flat();
}

export const holdsFolder = (transfer) => entriesOf(transfer).some((entry) => entry.isDirectory);

/** By name, what each of a folder's files is. The server tells, by the rules of its own folder scans. */
export async function kindsOf(found, signal) {
  const ask = (starts) =>
    call("POST", "scan", {}, { body: JSON.stringify(Object.fromEntries(starts)), signal });
  const { kinds, start_bytes } = await ask(found.map(({ name }) => [name, null]));
  const unsure = found.filter(({ name }) => kinds[name] === null);
  const startOf = async ({ file, name }) => {
    const start = await readStart(file, start_bytes).catch(() => null);
    return [name, start && btoa(String.fromCharCode(...start))];
  };
  while (unsure.length) {
    const starts = await Promise.all(unsure.splice(0, STARTS_IN_A_CALL).map(startOf));
    Object.assign(kinds, (await ask(starts)).kinds);
  }
  return new Map(Object.entries(kinds).map(([name, kind]) => [name, kind ?? "unreadable files"]));
}

const entriesOf = (transfer) => [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);

async function walk(entry) {
  const name = entry.fullPath.slice(1);
  const promised = (owner, method) => new Promise((resolve, reject) => owner[method](resolve, reject));
  try {
    if (entry.isFile) return [{ file: await promised(entry, "file"), name, inFolder: name.includes("/") }];
    const [reader, found] = [entry.createReader(), []];
    for (let batch; (batch = await promised(reader, "readEntries")).length;)
      found.push(...(await Promise.all(batch.map(walk))));
    return found.flat();
  } catch {
    return [{ file: null, name, inFolder: name.includes("/") }];
  }
}
