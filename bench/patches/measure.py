"""Memory and placement of patches: measure.py ORIEL [memory|placement]. Fails if a figure passes its limit."""
import json
import os
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import inputs
import numpy as np

MIB = 1 << 20
FIXED_MIB, RANK_MIB, PAST_BUDGET_MIB = 80, 4, 100
RANKS = 12
LEAST_GAIN = 1.7


def peak_mib(*argv: object) -> float:
    """Runs a command through GNU time, since a child of this process would start with its peak."""
    done = subprocess.run(["/usr/bin/time", "-f", "%M", *map(str, argv)], capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(done.stderr)
    return int(done.stderr.split()[-1]) / 1024


def pixels(path: Path) -> np.ndarray:
    raw = subprocess.check_output(["ffmpeg", "-v", "error", "-i", path, "-f", "rawvideo", "-pix_fmt", "rgba", "-"])
    return np.frombuffer(raw, np.uint8).astype(int)


def memory(oriel: str, folder: Path) -> list[str]:
    # name: how to write it, and the most that memory may be as a multiple of its arrays
    data: dict[str, tuple[Callable[[], Path], float]] = {
        "700³ uint8": (lambda: inputs.volume(folder, "a", (255 * inputs.waves(700)).astype(np.uint8)), 1.25),
        "560³ int16": (lambda: inputs.volume(folder, "b", (30000 * inputs.waves(560) - 9000).astype(np.int16)), 1.25),
        "448³ float32": (lambda: inputs.volume(folder, "c", inputs.waves(448)), 1.25),
        "6.7 M tetrahedra": (lambda: inputs.mesh(folder, 105, inputs.TETRAHEDRA), 2),
        "the same, in random order": (lambda: inputs.mesh(folder, 105, inputs.TETRAHEDRA, shuffled=True), 2),
        "4.1 M hexahedra": (lambda: inputs.mesh(folder, 161, inputs.HEXAHEDRON), 2),
        "20 M particles": (lambda: inputs.particles(folder, 20_000_000), 2),
    }
    print(f"| data | arrays, MiB | peak, MiB | less {FIXED_MIB}, × arrays | on {RANKS} ranks, × one | budget, MiB | peak past it, MiB | pictures differ by, /255 |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|")
    failures = []
    for name, (write, limit) in data.items():
        path = write()
        arrays = path.stat().st_size / MIB
        budget = round(arrays / 4)
        runs: list[list[object]] = [[], ["--ranks", RANKS, "--share-root"], ["--memory", f"{budget}MiB"]]
        one, many, tight = (peak_mib(oriel, "render", path, "-o", folder / f"{i}.png", *flags) for i, flags in enumerate(runs))
        first, *others = (pixels(folder / f"{i}.png") for i in range(len(runs)))
        gap = max(np.abs(other - first).max() for other in others)
        print(f"| {name} | {arrays:.0f} | {one:.0f} | {(one - FIXED_MIB) / arrays:.2f} | {many / one:.2f} | {budget} | {tight - budget:.0f} | {gap} |", flush=True)
        if one > limit * arrays + FIXED_MIB or many > 1.5 * one + RANKS * RANK_MIB or tight > budget + PAST_BUDGET_MIB or gap > int(path.suffix == ".raw"):
            failures.append(name)
        path.unlink()
    return failures


def late_frame_ms(oriel: str, job: Path, ranks: int) -> float:
    """The median frame after the first ten, on ranks of one thread."""
    said = subprocess.check_output([oriel, "run", job, "--fresh", "--json", "--ranks", str(ranks), "--share-root", "--threads", "1"], stderr=subprocess.DEVNULL)
    return float(statistics.median(frame["ms"] for frame in json.loads(said)["frames"][10:]))


def placement(oriel: str, folder: Path) -> list[str]:
    side = 384
    full = inputs.waves(side)
    corner = np.zeros_like(full)
    corner[:150, :150, :150] = full[:150, :150, :150]
    # name: the values, where the camera looks, how wide, and the side of the picture
    cases = {"all that shows is in one corner": (corner, side / 2, 30, 1600), "the camera is zoomed into one eighth": (full, side / 4, 7, 400)}
    print("| volume of 384³ | one rank, ms | two ranks, ms | times as fast |\n|---|--:|--:|--:|")
    failures = []
    for name, (values, at, fov, size) in cases.items():
        job = folder / "job.toml"
        job.write_text(f"""data.path = "{inputs.volume(folder, "v", values).name}"
            camera = {{ eye = [{at + 3 * side}, {at + 0.4 * side}, {at + 0.3 * side}], look_at = [{at}, {at}, {at}], up = [0, 0, 1], fov = {fov} }}
            image = {{ path = "frames/{{frame}}.png", size = [{size}, {size}], annotate = false, antialias = 1, frames = 30, orbit = 0.5 }}
            layer = [{{ kind = "volume", colors = [[0, 0.2, 0.3, 0.8], [1, 0.7, 0, 0.1]], extinction = [[0.1, 0], [1, 0.02]], shade = true }}]""")
        one, two = (min(times) for times in zip(*((late_frame_ms(oriel, job, 1), late_frame_ms(oriel, job, 2)) for _ in range(3))))
        print(f"| {name} | {one:.0f} | {two:.0f} | {one / two:.2f} |", flush=True)
        if one / two < LEAST_GAIN:
            failures.append(name)
    return failures


def main(oriel: str, *wanted: str) -> None:
    cache = Path(os.environ.get("XDG_CACHE_HOME", Path.home() / ".cache")) / "oriel-peers"
    cache.mkdir(parents=True, exist_ok=True)
    failures = []
    with tempfile.TemporaryDirectory(dir=cache) as folder:
        for table in (memory, placement):
            if not wanted or table.__name__ in wanted:
                failures += table(oriel, Path(folder))
                print()
    if failures:
        sys.exit(f"error: past a limit: {'; '.join(failures)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
