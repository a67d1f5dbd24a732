/** Draws surfaces with vtk.js: one scene, or several side by side that are seen from one eye. */

import "@kitware/vtk.js/Rendering/OpenGL/Profiles/Geometry";
import vtkDataArray from "@kitware/vtk.js/Common/Core/DataArray";
import vtkPolyData from "@kitware/vtk.js/Common/DataModel/PolyData";
import vtkActor from "@kitware/vtk.js/Rendering/Core/Actor";
import vtkMapper from "@kitware/vtk.js/Rendering/Core/Mapper";
import vtkRenderer from "@kitware/vtk.js/Rendering/Core/Renderer";
import vtkRenderWindow from "@kitware/vtk.js/Rendering/Core/RenderWindow";
import vtkOpenGLRenderWindow from "@kitware/vtk.js/Rendering/OpenGL/RenderWindow";
import { plus } from "../grid";
import type { Eye } from "./eye";
import type { Mesh } from "./surface";

export interface Surface {
  mesh: Mesh;
  /** Red, green and blue, up to 255. */
  colour: number[];
  opacity: number;
  /** One that is kept for later is not drawn. */
  hidden?: boolean;
}

/** A scene's part of the picture, in CSS pixels. */
export interface Frame {
  left: number;
  top: number;
  width: number;
  height: number;
  pixelsPerMm: number;
}

const EYE_MM = 1500;

function actorOf({ points, normals, triangles, colours }: Mesh): vtkActor {
  const data = vtkPolyData.newInstance();
  const threes = (name: string, values: Float32Array | Uint8Array) =>
    vtkDataArray.newInstance({ name, values, numberOfComponents: 3 });
  data.getPoints().setData(points, 3);
  data.getPolys().setData(triangles);
  data.getPointData().setNormals(threes("Normals", normals));
  if (colours) data.getPointData().setScalars(threes("Colours", colours));
  const mapper = vtkMapper.newInstance();
  mapper.setInputData(data);
  const actor = vtkActor.newInstance({ mapper });
  actor.getProperty().set({
    ambient: 0.18,
    diffuse: 0.78,
    specular: 0.15,
    specularPower: 20,
    backfaceCulling: true,
  });
  return actor;
}

export class Picture {
  private readonly window = vtkRenderWindow.newInstance();
  private readonly view = vtkOpenGLRenderWindow.newInstance();
  private readonly scenes: { renderer: vtkRenderer; actors: Map<Mesh, vtkActor> }[] = [];

  constructor(private readonly element: HTMLElement) {
    this.window.addView(this.view);
    this.view.setContainer(element);
  }

  get hasWebGL(): boolean {
    const options = { preserveDrawingBuffer: false, depth: true, alpha: true, antialias: false };
    return this.view.getCanvas()?.getContext("webgl2", options) != null;
  }

  /** Scenes share out the longer side. */
  frames(count: number, { radius }: Eye): Frame[] {
    const { clientWidth, clientHeight } = this.element;
    const abreast = clientWidth >= clientHeight;
    const [width, height] = [
      clientWidth / (abreast ? count : 1),
      clientHeight / (abreast ? 1 : count),
    ];
    const pixelsPerMm = Math.min(width, height) / 2 / radius;
    return Array.from({ length: count }, (_, n) => {
      return {
        left: abreast ? n * width : 0,
        top: abreast ? 0 : n * height,
        width,
        height,
        pixelsPerMm,
      };
    });
  }

  draw(scenes: Surface[][], eye: Eye) {
    const { clientWidth: wide, clientHeight: tall } = this.element;
    if (!wide || !tall) return;
    this.view.setSize(Math.round(wide * devicePixelRatio), Math.round(tall * devicePixelRatio));
    for (const { renderer } of this.scenes.splice(scenes.length))
      this.window.removeRenderer(renderer);
    const [, up, towards] = eye.axes;
    this.frames(scenes.length, eye).forEach(({ left, top, width, height, pixelsPerMm }, n) => {
      const renderer = this.furnish(n, scenes[n]);
      renderer.setViewport(
        left / wide,
        1 - (top + height) / tall,
        (left + width) / wide,
        1 - top / tall,
      );
      const camera = renderer.getActiveCamera();
      camera.setParallelProjection(true);
      camera.setFocalPoint(...eye.centre);
      camera.setPosition(...plus(eye.centre, towards, EYE_MM));
      camera.setViewUp(...up);
      camera.setParallelScale(height / 2 / pixelsPerMm);
      camera.setClippingRange(1, 2 * EYE_MM);
    });
    this.window.render();
  }

  private furnish(number: number, surfaces: Surface[]): vtkRenderer {
    if (!this.scenes[number]) {
      const renderer = vtkRenderer.newInstance();
      this.window.addRenderer(renderer);
      this.scenes[number] = { renderer, actors: new Map() };
    }
    const { renderer, actors } = this.scenes[number];
    for (const [mesh, actor] of actors) {
      if (surfaces.some((each) => each.mesh === mesh)) continue;
      renderer.removeActor(actor);
      actors.delete(mesh);
    }
    for (const { mesh, colour, opacity, hidden } of surfaces) {
      if (!mesh.points.length) continue;
      const actor = actors.get(mesh) ?? actorOf(mesh);
      if (!actors.has(mesh)) renderer.addActor(actor);
      actors.set(mesh, actor);
      actor.setVisibility(!hidden);
      actor.getProperty().setColor(colour[0] / 255, colour[1] / 255, colour[2] / 255);
      actor.getProperty().setOpacity(opacity);
    }
    return renderer;
  }
}
