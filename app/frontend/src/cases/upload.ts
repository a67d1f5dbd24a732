/** Gathers chosen or dropped files, and sends them in batches that are retried one by one. */

import { type Api, ApiError, api } from "../api";

export interface Chosen {
  path: string;
  file: File;
}

const BATCH_FILES = 100;
const BATCH_BYTES = 32 << 20;
const LANES = 3;
const WAITS_MS = [1000, 3000, 10_000, 30_000];

async function under(entry: FileSystemEntry): Promise<Chosen[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((ok, fail) =>
      (entry as FileSystemFileEntry).file(ok, fail),
    );
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const found: Chosen[][] = [];
  // A browser hands over a folder's entries a hundred at a time.
  for (;;) {
    const entries = await new Promise<FileSystemEntry[]>((ok, fail) =>
      reader.readEntries(ok, fail),
    );
    if (!entries.length) return found.flat();
    found.push(...(await Promise.all(entries.map(under))));
  }
}

export async function dropped(transfer: DataTransfer): Promise<Chosen[]> {
  const found = [...transfer.items].map((item) => {
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    return entry ? under(entry) : file ? [{ path: file.name, file }] : [];
  });
  return (await Promise.all(found)).flat();
}

export const picked = (input: HTMLInputElement): Chosen[] =>
  [...(input.files ?? [])].map((file) => ({ path: file.webkitRelativePath || file.name, file }));

export const bytesOf = (files: Chosen[]) => files.reduce((sum, { file }) => sum + file.size, 0);

function inBatches(files: Chosen[]): Chosen[][] {
  const batches: Chosen[][] = [];
  let bytes = 0;
  for (const chosen of files) {
    const last = batches.at(-1);
    bytes += chosen.file.size;
    if (last && last.length < BATCH_FILES && bytes <= BATCH_BYTES) last.push(chosen);
    else {
      batches.push([chosen]);
      bytes = chosen.file.size;
    }
  }
  return batches;
}

async function post<T>(url: string, body?: FormData): Promise<T> {
  for (const wait of WAITS_MS) {
    try {
      return await api<T>("POST", url, body);
    } catch (error) {
      if (!(error instanceof ApiError) || (error.status > 0 && error.status < 500)) throw error;
      await new Promise((resume) => setTimeout(resume, wait));
    }
  }
  return api<T>("POST", url, body);
}

/** Uploads the files and the case table, starts their import and gives the address of its page. */
export async function upload(
  url: string,
  files: Chosen[],
  table: File | undefined,
  onSent: (bytes: number) => void,
): Promise<string> {
  const { id } = await post<Api.UploadState>(url);
  if (table) {
    // First, so that a fault in the table shows before hours of images.
    const form = new FormData();
    form.append("cases", table);
    await post(`${url}/${id}/files`, form);
  }
  const waiting = inBatches(files);
  let sent = 0;
  const lane = async () => {
    for (let batch = waiting.shift(); batch; batch = waiting.shift()) {
      const form = new FormData();
      for (const { path, file } of batch) form.append("files", file, path);
      await post(`${url}/${id}/files`, form);
      sent += bytesOf(batch);
      onSent(sent);
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane)).finally(() => waiting.splice(0));
  return (await post<Api.ImportStarted>(`${url}/${id}/import`)).page;
}
