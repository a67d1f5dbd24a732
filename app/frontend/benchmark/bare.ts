/** The peer of benchmarks/reading.py: a Cornerstone3D stack viewport and nothing else. */

import {
  Enums,
  imageLoader,
  init,
  metaData,
  RenderingEngine,
  type StackViewport,
  type Types,
  utilities,
} from "@cornerstonejs/core";

const SIZE = 512;

async function start(element: HTMLDivElement, slices: number) {
  const pixels = new Int16Array(await (await fetch("pixels")).arrayBuffer());
  const stored = pixels.length / SIZE ** 2;
  const modules = (slice: number): Record<string, object> => ({
    imagePixelModule: {
      photometricInterpretation: "MONOCHROME2",
      bitsAllocated: 16,
      samplesPerPixel: 1,
    },
    generalSeriesModule: { modality: "CT" },
    imagePlaneModule: {
      rows: SIZE,
      columns: SIZE,
      rowCosines: [1, 0, 0],
      columnCosines: [0, 1, 0],
      imageOrientationPatient: [1, 0, 0, 0, 1, 0],
      imagePositionPatient: [0, 0, slice],
      rowPixelSpacing: 0.5,
      columnPixelSpacing: 0.5,
    },
  });
  const sliceOf = (imageId: string) => Number(imageId.split(":")[1]);
  init();
  metaData.addProvider((type: string, imageId: string) => modules(sliceOf(imageId))[type], 10);
  imageLoader.registerImageLoader("plain", (imageId) => {
    const first = (sliceOf(imageId) % stored) * SIZE ** 2;
    const scalarData = pixels.subarray(first, first + SIZE ** 2);
    const shape = { width: SIZE, height: SIZE, numberOfComponents: 1 };
    const image = {
      ...shape,
      imageId,
      rows: SIZE,
      columns: SIZE,
      dataType: "Int16Array",
      sizeInBytes: scalarData.byteLength,
      minPixelValue: -1024,
      maxPixelValue: 3071,
      slope: 1,
      intercept: 0,
      windowWidth: 80,
      windowCenter: 40,
      getPixelData: () => scalarData,
      voxelManager: utilities.VoxelManager.createImageVoxelManager({ ...shape, scalarData }),
    };
    return { promise: Promise.resolve(image as unknown as Types.IImage) };
  });
  const engine = new RenderingEngine("bare");
  engine.enableElement({ viewportId: "stack", element, type: Enums.ViewportType.STACK });
  const viewport = engine.getViewport("stack") as StackViewport;
  const imageIds = Array.from({ length: slices }, (_, slice) => `plain:${slice}`);
  await Promise.all(imageIds.map((imageId) => imageLoader.loadAndCacheImage(imageId)));
  await viewport.setStack(imageIds);
  return (slice: number) =>
    new Promise((resolve) => {
      element.addEventListener(Enums.Events.IMAGE_RENDERED, resolve, { once: true });
      viewport.setImageIdIndex(slice);
    });
}

Object.assign(window, { start });
