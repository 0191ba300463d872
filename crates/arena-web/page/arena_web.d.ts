// What wasm-bindgen makes of `src/lib.rs`, so that the page type-checks without a build.

export class Session {
  constructor(url: string, name: string);
  update(
    nowMs: number,
    turn: number,
    thrust: boolean,
    fire: boolean,
    beam: boolean,
    boost: boolean,
  ): void;
  picture(): string;
  world(): string;
  leave(): void;
  free(): void;
}

export default function load(): Promise<unknown>;
