"""Writes the gallery's data, from small simulations and exact solutions: make_data.py FOLDER [--coarse] [NAME...]

With --coarse it takes a second or two, and is good only for seeing that the jobs run.
"""

import itertools
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from files import (
    Array,
    vector,
    words,
    write_atoms,
    write_blocks,
    write_grid,
    write_levels,
    write_mesh,
)
from numpy import cos, exp, pi, sin

COARSE = "--coarse" in sys.argv


def fine(count: int) -> int:
    return count // 4 if COARSE else count


def lattice(*axes: Array) -> list[Array]:
    return list(np.meshgrid(*axes, indexing="ij"))


def advance(state: Array, rate: Callable[[Array], Array], time: float, steps: int) -> Array:
    """Runge-Kutta's method of the third order."""
    dt = time / steps
    for _ in range(steps):
        state = state + dt * rate(state + dt / 2 * rate(state + dt / 3 * rate(state)))
    return state


class Spectral:
    """A periodic box of side 2π."""

    def __init__(self, n: int, dimensions: int) -> None:
        self.shape, self.axes, waves = [n] * dimensions, tuple(range(-dimensions, 0)), np.fft.fftfreq(n, 1 / n)
        self.x = lattice(*[np.arange(n) * 2 * pi / n] * dimensions)
        self.k = np.array(lattice(*[waves] * (dimensions - 1), np.arange(n // 2 + 1)))
        self.k2 = (self.k**2).sum(0)
        self.inverse, self.smooth = 1 / np.maximum(self.k2, 1), exp(-36 * (self.k2 / (n / 2) ** 2) ** 12)

    def waves(self, values: Array) -> Array:
        return np.asarray(np.fft.rfftn(values, axes=self.axes) * self.smooth)

    def values(self, waves: Array) -> Array:
        return np.fft.irfftn(waves, self.shape, self.axes)


def vortices(folder: Path) -> None:
    """The Taylor-Green vortex at a Reynolds number of 500, at t = 7."""
    n, m = fine(64), fine(160)
    box = Spectral(n, 3)

    def rate(u: Array) -> Array:
        force = box.waves(np.cross(box.values(u), box.values(1j * np.cross(box.k, u, axis=0)), axis=0))
        return np.asarray(force - box.k * (box.k * force).sum(0) * box.inverse - box.k2 * u / 500)

    x, y, z = box.x
    u = advance(box.waves(np.array([sin(x) * cos(y) * cos(z), -cos(x) * sin(y) * cos(z), 0 * z])), rate, 7, fine(160))
    padded = np.zeros((3, m, m, m // 2 + 1), complex)
    padded[(slice(None), *box.k.astype(int))] = u * (m / n) ** 3
    velocity = np.pad(vector(*np.fft.irfftn(padded, axes=box.axes)), [(0, 1)] * 3 + [(0, 0)], "wrap")
    write_grid(folder / "vortices.vti", [0] * 3, [2 * pi / m] * 3, velocity=velocity)


def shear(folder: Path) -> None:
    """Two shear layers roll up, in two dimensions."""
    n = fine(320)
    box = Spectral(n, 2)

    def rate(vorticity: Array) -> Array:
        (dx, dy), (v, u) = box.values(1j * box.k * vorticity), box.values(1j * box.k * vorticity * box.inverse)
        return np.asarray(box.waves(v * dy - u * dx) - 6e-4 * box.k2 * vorticity)

    x, y = box.x
    thickness, body = 0.13, ""
    vorticity = box.waves(0.05 * cos(x) + (np.cosh((y - 1.5 * pi) / thickness) ** -2 - np.cosh((y - 0.5 * pi) / thickness) ** -2) / thickness)
    for before, time in itertools.pairwise([0, 4, 6, 9]):
        vorticity = advance(vorticity, rate, time - before, (time - before) * n // 2)
        write_grid(folder / f"shear_{time}.vti", [0] * 3, [2 * pi / n] * 3, vorticity=box.values(vorticity)[..., None])
        body += f'<DataSet timestep="{time}" file="shear_{time}.vti"/>'
    (folder / "shear.pvd").write_text(f'<VTKFile type="Collection"><Collection>{body}</Collection></VTKFile>\n')


def airfoil(folder: Path) -> None:
    """Potential flow round a Joukowski airfoil at 8°, with a chord of about 1."""
    center, attack = -0.11 + 0.08j, exp(1j * np.radians(8))
    angle, radius, _ = lattice(np.linspace(0, 2 * pi, 129), np.geomspace(1.0005, 9, 48), np.zeros(1))
    s = (1 - center) * radius * exp(1j * angle)
    doublet = abs(1 - center) ** 2 * attack
    vortex = doublet / (1 - center) - (1 - center) / attack  # by Kutta's condition
    z, w = (s + center + 1 / (s + center)) / attack / 4, (1 / attack - doublet / s**2 + vortex / s) / (1 - (s + center) ** -2) * attack
    write_mesh(folder / "airfoil.vts", vector(z.real, z.imag, 0), cp=1 - abs(w) ** 2, velocity=vector(w.real, -w.imag, 0))


def plate(folder: Path) -> None:
    """Kirsch's solution for a plate with a hole, under unit tension along x."""
    side = np.linspace(-1, 1, 20, endpoint=False)
    rim = np.r_[4 + 3j * side, -4 * side + 3j, -4 - 3j * side, 4 * side - 3j, 4 - 3j]
    outer, share, z = lattice(rim, np.linspace(0, 1, 19), np.linspace(0, 0.6, 4))
    r, a, z = (abs(outer) ** share).real, np.angle(outer), z.real
    radial = (1 - r**-2 + (1 - 4 * r**-2 + 3 * r**-4) * cos(2 * a)) / 2
    hoop = (1 + r**-2 - (1 + 3 * r**-4) * cos(2 * a)) / 2
    across = -(1 + 2 * r**-2 - 3 * r**-4) * sin(2 * a) / 2
    write_mesh(folder / "plate.vts", vector(r * cos(a), r * sin(a), z), radial=radial, hoop=hoop, shear=across)


def flange(folder: Path) -> None:
    """Two pipes that are bolted together, with a quarter cut away."""

    def turned(lengths: list[float], inner: list[float], outer: list[float], angles: Array) -> Array:
        a, share, x = lattice(angles, np.linspace(0, 1, 2), np.array(lengths))
        r = (1 - share) * inner + share * outer
        return vector(x, r * cos(a), r * sin(a))

    def at_bolts(lengths: list[float], inner: float, outer: float, sides: int) -> list[Array]:
        one = turned(lengths, [inner] * 2, [outer] * 2, np.linspace(0, 2 * pi, sides + 1))
        return [one + np.array([0, 78 * cos(a), 78 * sin(a)]) for a in np.radians(np.arange(-165, 90, 30))]

    arc = np.radians(np.linspace(-180, 90, 73))
    pipe = turned([-150, -48, -20, -19.9, -2.5], [40] * 5, [47, 47, 58, 95, 95], arc)
    blocks = {"inlet pipe": [pipe], "outlet pipe": [pipe * [-1, 1, 1]], "gasket": [turned([-2.5, 2.5], [40] * 2, [68] * 2, arc)]}
    blocks["studs"] = at_bolts([-38, 38], 0, 6, 24)
    blocks["washers"] = at_bolts([-22, -20], 6, 13, 24) + at_bolts([20, 22], 6, 13, 24)
    blocks["nuts"] = at_bolts([-32, -22], 6, 11, 6) + at_bolts([22, 32], 6, 11, 6)
    write_blocks(folder / "flange.vtm", blocks)


def quartz(folder: Path) -> None:
    """The unit cell of low quartz, after Levien, Prewitt and Weidner (1980)."""
    u, x, y, z, cell = 0.4697, 0.4135, 0.2669, 0.1191, np.array([[4.916, 0, 0], [-2.458, 4.2574, 0], [0, 0, 5.4054]])
    silicon = [(u, 0, 0), (-u, -u, 1 / 3), (0, u, 2 / 3)]
    oxygen = [(x, y, z), (y - x, -x, z + 1 / 3), (-y, x - y, z + 2 / 3), (x - y, -y, -z), (y, x, 2 / 3 - z), (-x, y - x, 1 / 3 - z)]
    write_atoms(folder / "quartz.xyz", ["Si"] * 3 + ["O"] * 6, np.mod([*silicon, *oxygen], 1) @ cell, f'Lattice="{words(cell)}"')


def nanoparticle(folder: Path) -> None:
    """A truncated octahedron of palladium, in a shell of gold."""
    sites = vector(*lattice(*[np.arange(-22, 23)] * 3)).reshape(-1, 3)
    size = np.maximum(abs(sites).max(1) / 20, abs(sites).sum(1) / 30)
    kept = (sites.sum(1) % 2 == 0) & (size <= 1)
    blurred = size[kept] + np.random.default_rng(1).normal(0, 0.05, kept.sum())
    write_atoms(folder / "nanoparticle.xyz", np.where(blurred < 0.64, "Pd", "Au").tolist(), 2.0 * sites[kept])


def tokamak(folder: Path) -> None:
    """Solov'ev's equilibrium, on a grid whose x and y are also the major radius. The flux is 1 at the plasma's edge."""
    n, elongation = fine(140), 1.6
    x, y, z = lattice(*[np.linspace(-1.4, 1.4, n + 1)] * 2, np.linspace(-0.7, 0.7, n // 2 + 1))
    r2 = np.maximum(x**2 + y**2, 0.01)
    flux = ((r2 - 1) ** 2 / 4 + r2 * z**2 / elongation**2) / 0.09
    outward, upward, around = -2 * z / elongation**2, (r2 - 1) + 2 * z**2 / elongation**2, 1.5 / r2
    field = vector(outward * x - around * y, outward * y + around * x, upward) / 1.5
    write_grid(folder / "tokamak.vti", [-1.4, -1.4, -0.7], [2.8 / n] * 3, flux=flux, B=field)


def beams(folder: Path) -> None:
    """The two-stream instability, by particles in cells. Lengths are Debye's, and speeds thermal."""
    count, cells, length, dt = 16 * fine(256) ** 2, 256, 48.0, 0.2
    random = np.random.default_rng(2)
    x, v = np.arange(count) * length / count, random.normal(0, 0.8, count) + np.tile([-3, 3], count // 2)
    x += 0.05 * sin(4 * pi * x / length) + 0.02 * sin(2 * pi * x / length)
    for _ in range(115):
        x = (x + dt * v) % length
        cell = (x * cells / length).astype(int) % cells
        charge = np.bincount(cell, minlength=cells) * cells / count - 1
        field = (np.cumsum(charge) - charge / 2) * length / cells
        v += dt * (field - field.mean())[cell]
    np.savez(folder / "beams.npz", position=vector(x, v, 0).astype(np.float32))


def globe(folder: Path) -> None:
    """Rossby waves on two jets stir the air. Each point is traced back to the latitude that its air came from."""
    longitude, latitude, _ = lattice(np.linspace(-pi, pi, fine(720) + 1), np.linspace(-pi / 2, pi / 2, fine(360) + 1), np.zeros(1))

    def stream(a: Array, b: Array, t: Array) -> Array:
        waves = 0.028 * cos(6 * a - 0.8 * t) + 0.02 * cos(4 * a + 0.3 * t + 1) + 0.01 * cos(9 * a - 2 * t + 4 * b)
        return np.asarray(waves * exp(-(((abs(b) - 0.72) / 0.3) ** 2)) - 0.05 * np.tanh((b - 0.72) / 0.3) - 0.05 * np.tanh((b + 0.72) / 0.3))

    def rate(state: Array) -> Array:
        (a, b, t), h = state, np.float32(1e-3)
        here = stream(a, b, t)
        return np.array([(here - stream(a, b + h, t)) / h / cos(0.98 * b), (stream(a + h, b, t) - here) / h / cos(0.98 * b), 1 + 0 * t])

    source = advance(np.array([longitude, latitude, 0 * latitude], np.float32), rate, -7, 28)[1]
    xyz = vector(cos(latitude) * cos(longitude), cos(latitude) * sin(longitude), sin(latitude))
    write_mesh(folder / "globe.vts", xyz, temperature=300 - 55 * sin(source) ** 2, latitude=np.degrees(latitude), longitude=np.degrees(longitude))


def refine(path: Path, name: str, field: Callable[..., Array], origin: Array, blocks: list[int], side: int, depth: int, jump: float) -> None:
    """Splits each block of side cells in which neighbors differ by more than jump. The box is centered on 0."""
    spacing, corners, levels = -2 * origin[0] / blocks[0] / side, [side * np.array(at) for at in np.ndindex(*blocks)], []
    for level in range(depth):
        centers = (np.arange(-1, side + 1) + 0.5) * spacing / 2**level
        made = {tuple(at): field(*lattice(*(start + centers for start in origin + at * spacing / 2**level))) for at in corners}
        rough = [at for at, values in made.items() if max(abs(np.diff(values, axis=axis)).max() for axis in range(len(at))) > jump]
        corners = [2 * np.array(at) + side * np.array(half) for at in rough for half in np.ndindex(*[2] * len(at))]
        levels.append({at: values[(slice(1, -1),) * len(at)] for at, values in made.items()})
    write_levels(path, origin, spacing, name, levels)


def front(folder: Path) -> None:
    """Doswell's exact solution for a front that a vortex winds up."""

    def temperature(x: Array, y: Array) -> Array:
        r = np.hypot(x, y)
        turn = 3.2 * 2.598 * np.tanh(r) / np.cosh(r) ** 2 / r
        return np.asarray(-np.tanh((y * cos(turn) - x * sin(turn)) / 0.2))

    refine(folder / "front.vthb", "temperature", temperature, np.array([-3.6, -2.4]), [6, 4], 4, 2 if COARSE else 4, 0.25)


def pinwheel(folder: Path) -> None:
    """A model of the dust that the colliding winds of two stars leave in a spiral."""

    def density(x: Array, y: Array, z: Array) -> Array:
        r = np.sqrt(x**2 + y**2 + z**2) + 0.01
        off_axis = np.arccos(np.clip((x * cos(14 * r) + y * sin(14 * r)) / r, -1, 1))
        return np.asarray(exp(-((off_axis / 0.42) ** 2) - (r / 0.95) ** 8) / (0.15 + r) ** 1.5)

    refine(folder / "pinwheel.vthb", "density", density, np.array([-1.2, -1.2, -0.6]), [4, 4, 2], fine(16), 3, 0.12)


if __name__ == "__main__":
    out, *names = (word for word in sys.argv[1:] if word != "--coarse")
    Path(out).mkdir(parents=True, exist_ok=True)
    for make in (vortices, shear, airfoil, plate, flange, quartz, nanoparticle, tokamak, beams, globe, front, pinwheel):
        if make.__name__ in names or not names:
            make(Path(out))
