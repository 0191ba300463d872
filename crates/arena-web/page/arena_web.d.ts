// What wasm-bindgen makes of `src/lib.rs`, so that the page type-checks without a build.

export type Link = "joining" | "good" | "unstable" | "lost";

export class Session {
  constructor(url: string, name: string, seatKey?: Uint8Array);
  update(
    nowMs: number,
    turn: number,
    thrust: boolean,
    fire: boolean,
    beam: boolean,
    boost: boolean,
  ): void;
  link(): Link;
  ending(): string | undefined;
  seat_key(): Uint8Array | undefined;
  picture(): string;
  world(): string;
  leave(): void;
  free(): void;
}

export default function load(): Promise<unknown>;
