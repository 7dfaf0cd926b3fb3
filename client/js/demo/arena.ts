// arena.ts - draws the map of crier-patrol from above, with its players and one player's guards.
//
// Lengths are in metres. The game's z axis points up the screen.

const BORDERS_X = [-11, -1, 8.5, 17.5] as const;
const BORDERS_Z = [-17.5, -8.5, 1, 11] as const;
const CENTRES_X = [-6, 4, 13];
const CENTRES_Z = [-13, -4, 6];
const DOORWAY = 2.6;
const VIEW = 29.5;

// prettier-ignore
const TREES = [[10, -16], [-9, -10.5], [6.9, -6.9], [-8.6, 8.6], [15.3, 8.5]] as const;
// prettier-ignore
const BLOCKS = [
  [16.1, -9.9, 2.2], [16.3, -12.7, 0.8], [-8.5, -15, 1.2], [5.5, -15.3, 1.2], [-8.6, -2.4, 1.2],
  [1, -1.1, 1], [15.4, -3, 1.2], [-4, 8.6, 1.2], [3, 8.5, 1.2], [15.4, 4, 1],
] as const;

const GUARD_COUNT = 8;
const VISIBLE_FOR = 1000; // A figure vanishes this many milliseconds after its last message.
const SMOOTHING = 70; // A figure takes about this many milliseconds to catch up.
const LONGEST_STRIDE = 3; // A longer move is a new round, so it is not smoothed.

interface Figure {
  x: number;
  z: number;
  target: { x: number; z: number };
  heardAt: number;
  heading?: number;
  isChasing?: boolean;
}

export function colorOf(name: string): string {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 9973, 0);
  return `oklch(0.8 0.14 ${50 + ((hash * 115) % 293)})`; // Red is left to the guards.
}

function move<Key>(
  figures: Map<Key, Figure>,
  key: Key,
  x: unknown,
  z: unknown,
  looks: Partial<Figure>,
): void {
  if (typeof x !== "number" || typeof z !== "number" || !Number.isFinite(x + z)) return;
  const old = figures.get(key);
  const from = old && Math.hypot(old.x - x, old.z - z) < LONGEST_STRIDE ? old : { x, z };
  figures.set(key, { ...from, ...looks, target: { x, z }, heardAt: performance.now() });
}

export class Arena {
  /** The player whose guards are shown. */
  followed?: string;
  readonly #pen: CanvasRenderingContext2D;
  readonly #players = new Map<string, Figure>();
  readonly #guards = new Map<number, Figure>();
  #drawnAt = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.#pen = canvas.getContext("2d")!;
  }

  movePlayer(name: string, x: unknown, z: unknown, heading: unknown): void {
    if (typeof heading === "number") move(this.#players, name, x, z, { heading });
  }

  moveGuards(guards: unknown[]): void {
    for (const [i, [x, z, isChasing]] of guards
      .filter(Array.isArray)
      .slice(0, GUARD_COUNT)
      .entries())
      move(this.#guards, i, x, z, { isChasing: isChasing === true });
  }

  draw(time: number): void {
    const pen = this.#pen;
    const size = Math.round(pen.canvas.clientWidth * devicePixelRatio);
    if (pen.canvas.width !== size) pen.canvas.width = pen.canvas.height = size;
    const scale = size / VIEW;
    pen.resetTransform();
    pen.clearRect(0, 0, size, size);
    pen.setTransform(
      scale,
      0,
      0,
      -scale,
      (0.5 - BORDERS_X[0]) * scale,
      (0.5 + BORDERS_Z[3]) * scale,
    );

    this.#advance(this.#players, time);
    this.#advance(this.#guards, time);
    this.#drawnAt = time;
    this.#drawMap();
    for (const guard of this.#guards.values()) {
      const color = guard.isChasing ? "#fb4b62" : "#8d9ab3";
      this.#drawDisc(guard, guard.isChasing ? 1.2 : 0.75, color, 0.16);
      this.#drawDisc(guard, 0.36, color);
    }
    for (const [name, player] of this.#players) this.#drawPlayer(name, player);
  }

  #advance(figures: Map<unknown, Figure>, time: number): void {
    const step = 1 - Math.exp((this.#drawnAt - time) / SMOOTHING);
    for (const [key, figure] of figures) {
      if (time - figure.heardAt > VISIBLE_FOR) figures.delete(key);
      figure.x += (figure.target.x - figure.x) * step;
      figure.z += (figure.target.z - figure.z) * step;
    }
  }

  #drawMap(): void {
    const pen = this.#pen;
    const [left, , villageLeft, right] = BORDERS_X;
    const [bottom, villageTop, , top] = BORDERS_Z;
    pen.fillStyle = "#182236";
    pen.fillRect(left, bottom, right - left, top - bottom);
    pen.fillStyle = "#17332f";
    pen.fillRect(villageLeft, bottom, right - villageLeft, villageTop - bottom);

    // Each inner wall runs from border to border, with a doorway at the centre of each yard.
    const ends = (from: number, centres: number[], to: number) => [
      from,
      ...centres.flatMap((centre) => [centre - DOORWAY / 2, centre + DOORWAY / 2]),
      to,
    ];
    pen.beginPath();
    pen.rect(left, bottom, right - left, top - bottom);
    for (const x of BORDERS_X.slice(1, -1))
      ends(bottom, CENTRES_Z, top).forEach((z, i) => pen[i % 2 ? "lineTo" : "moveTo"](x, z));
    for (const z of BORDERS_Z.slice(1, -1))
      ends(left, CENTRES_X, right).forEach((x, i) => pen[i % 2 ? "lineTo" : "moveTo"](x, z));
    Object.assign(pen, {
      strokeStyle: "#41507a",
      lineWidth: 0.26,
      lineCap: "round",
      lineJoin: "round",
    });
    pen.stroke();

    pen.beginPath();
    for (const [x, z, width] of BLOCKS)
      pen.roundRect(x - width / 2, z - width / 2, width, width, 0.18);
    pen.fillStyle = "#4a4239";
    pen.fill();
    for (const [x, z] of TREES) this.#drawDisc({ x, z }, 0.65, "#245843");
  }

  #drawDisc({ x, z }: { x: number; z: number }, radius: number, color: string, alpha = 1): void {
    const pen = this.#pen;
    pen.beginPath();
    pen.arc(x, z, radius, 0, 2 * Math.PI);
    pen.fillStyle = color;
    pen.globalAlpha = alpha;
    pen.fill();
    pen.globalAlpha = 1;
  }

  #drawPlayer(name: string, player: Figure): void {
    const pen = this.#pen;
    const { x, z, heading = 0 } = player;
    const color = colorOf(name);
    if (name === this.followed) this.#drawDisc(player, 1, color, 0.2);
    this.#drawDisc(player, 0.45, color);
    this.#drawDisc(
      { x: x + 0.24 * Math.sin(heading), z: z + 0.24 * Math.cos(heading) },
      0.13,
      "#0c111d",
    );

    // Text is drawn upright, and at a size that browsers do not round away.
    pen.save();
    pen.transform(0.05, 0, 0, -0.05, x, z + 0.85);
    Object.assign(pen, {
      font: "600 15px system-ui, sans-serif",
      textAlign: "center",
      fillStyle: color,
    });
    pen.fillText(name, 0, 0, 160);
    pen.restore();
  }
}
