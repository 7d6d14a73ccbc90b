// From what was picked or dropped to a list of {file, name, inFolder}.

export const pickedFiles = (files) =>
  [...files].map((file) => ({
    file,
    name: file.webkitRelativePath || file.name,
    inFolder: Boolean(file.webkitRelativePath),
  }));

export async function droppedFiles(transfer) {
  // A drop's contents are gone once its event returns, so all of this comes before the first await.
  const entries = [...transfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
  if (!entries.some((entry) => entry.isDirectory)) return pickedFiles(transfer.files);
  return (await Promise.all(entries.map(walk))).flat();
}

/** What a folder holds besides pictures: hidden files, and files known to be something else. */
export const isClutter = ({ file, name, inFolder }) =>
  inFolder && (/\/\./.test(name) || /^(text|audio|application)\//.test(file?.type));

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
    return [{ file: null, name, inFolder: true }];
  }
}
