/** Gives a new worker one job, and ends it afterwards. An aborted job never answers. */
export function ask<Answer>(
  worker: Worker,
  job: unknown,
  transfer: Transferable[],
  signal?: AbortSignal,
): Promise<Answer> {
  if (signal?.aborted) worker.terminate();
  signal?.addEventListener("abort", () => worker.terminate());
  return new Promise<Answer>((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = (event) => reject(new Error(event.message ?? "A script could not be loaded."));
    worker.postMessage(job, transfer);
  }).finally(() => worker.terminate());
}
