/** A model's page keeps its curves up to date while it trains. */

const figure = document.querySelector<HTMLElement>("#curves[data-live]");
const image = figure?.querySelector("img");

async function refresh(url: string) {
  const response = await fetch(url).catch(() => null);
  if (response?.ok && figure && image) {
    URL.revokeObjectURL(image.src);
    image.src = URL.createObjectURL(await response.blob());
    figure.hidden = false;
  }
}

if (figure) setInterval(refresh, 5000, figure.dataset.live);

export {};
