import { type SurfaceJob, surfaceOf } from "./surface";

self.onmessage = ({ data }: MessageEvent<SurfaceJob>) => {
  const mesh = surfaceOf(data);
  const transfer = [mesh.points.buffer, mesh.normals.buffer, mesh.triangles.buffer];
  self.postMessage(mesh, { transfer });
};
