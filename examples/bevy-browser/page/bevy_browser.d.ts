// What build.sh makes of src/page.rs.

export default function init(): Promise<unknown>;

export class Player {
  constructor(url: string);
  update(right: number, down: number): Float32Array;
}
