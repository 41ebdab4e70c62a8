/** The connected parts of a set of cells, each as its cells. `around` lists the cells that touch one. */
export function regionsOf(cells: Iterable<number>, around: (cell: number) => number[]): number[][] {
  const left = new Set(cells);
  const regions: number[][] = [];
  for (const start of left) {
    left.delete(start);
    const region = [start];
    for (const cell of region) for (const next of around(cell)) if (left.delete(next)) region.push(next);
    regions.push(region);
  }
  return regions;
}
