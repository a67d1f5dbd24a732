declare module "@kitware/vtk.js/Filters/General/ImageMarchingCubes/caseTable" {
  const table: {
    /** The edges that a cell's triangles join, three at a time, and then -1. */
    getCase(cornersInside: number): number[];
    /** An edge's two corners, as bits for x, y and z. */
    getEdge(edge: number): [number, number];
  };
  export default table;
}
