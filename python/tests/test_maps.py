"""Functions mapped over patches."""

from __future__ import annotations

import contextlib
import functools
import operator
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path
from typing import Any

import heat
import numpy as np
import oriel
import support
from numpy.testing import assert_allclose, assert_array_equal
from numpy.typing import NDArray
from support import given_or_started

RANDOM = np.random.default_rng(7)
CUBE = RANDOM.random((21, 18, 15))
SMALL: Any = {"size": (96, 72)}


def laplacian(u: NDArray[Any]) -> NDArray[Any]:
    padded = np.pad(u, 1, "edge")
    return np.asarray(functools.reduce(np.add, [np.roll(padded, step, axis) for axis in range(3) for step in (1, -1)])[1:-1, 1:-1, 1:-1] - 6 * u)


def hexahedra(cells: int, shuffle: bool = False) -> oriel.Mesh:
    ids = np.arange((cells + 1) ** 3).reshape((cells + 1,) * 3)
    order = [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)]
    corners = np.stack([ids[i : i + cells, j : j + cells, k : k + cells].ravel() for i, j, k in order], axis=1)
    points = np.indices(ids.shape, float).reshape(3, -1).T
    corners = RANDOM.permutation(corners) if shuffle else corners
    return oriel.Mesh(points, corners, fields={"p": (points**2).sum(axis=1)}, cell_fields={"c": np.arange(len(corners), dtype=np.int32)})


def write_levels(path: Path, kind: str = "Float64", value: Callable[[float], Any] = float) -> None:
    """Writes a cube of 8 cells a side whose middle half is refined. Its field is each cell's x."""
    blocks = ""
    for level, (first, spacing) in enumerate(((0, 1.0), (4, 0.5))):
        origin, x = first * spacing, np.tile((first + np.arange(8) + 0.5) * spacing, 64)
        path.with_name(f"level{level}.vti").write_text(
            f'<VTKFile type="ImageData"><ImageData WholeExtent="0 8 0 8 0 8" Origin="{origin} {origin} {origin}" Spacing="{spacing} {spacing} {spacing}">'
            f'<Piece Extent="0 8 0 8 0 8"><CellData><DataArray type="{kind}" Name="u" format="ascii">{" ".join(str(value(v)) for v in x)}</DataArray>'
            "</CellData></Piece></ImageData></VTKFile>"
        )
        blocks += f'<Block level="{level}" spacing="{spacing} {spacing} {spacing}"><DataSet index="0" amr_box="{f"{first} {first + 7} " * 3}" file="level{level}.vti"/></Block>'
    path.write_text(f'<VTKFile type="vtkOverlappingAMR" version="1.1"><vtkOverlappingAMR origin="0 0 0" grid_description="XYZ">{blocks}</vtkOverlappingAMR></VTKFile>')


class MapsTest(unittest.TestCase):
    one: oriel.Session
    s: oriel.Session
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        stack = contextlib.ExitStack()
        cls.addClassCleanup(stack.close)
        cls.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        cls.one, cls.s = stack.enter_context(oriel.start()), stack.enter_context(given_or_started(ranks=4))

    def saved(self, data: Any, name: str) -> Path:
        self.one.run(data, output=self.folder / name)
        return self.folder / name

    def results(self, function: Any, path: Path, **keys: Any) -> list[Any]:
        """Returns a function's results, which must be the same on other ranks, and where each executor holds only its share."""
        held = self.s.map(lambda patch: patch.fields, path, patch_size=333)
        first, *others = (s.get(s.map(function, data, **keys)) for s, data in ((self.one, path), (self.s, path)))
        for other in others:
            np.testing.assert_equal(other, first)
        self.held = self.s.get(self.s.map(function, held, **keys))
        return list(first)

    def assert_same_picture(self, data: Any, expected: Any, **keys: Any) -> None:
        picture = self.s.render(data, **SMALL, **keys).pixels
        self.assertGreater(len(np.unique(picture)), 50)
        assert_array_equal(picture, self.s.render(expected, **SMALL, **keys).pixels)

    def test_a_grid_with_ghosts(self) -> None:
        path = self.saved(oriel.Volume({"u": CUBE}, origin=(1, 2, 3), spacing=0.5), "cube.vti")

        def look(patch: oriel.GridPatch) -> Any:
            return patch.start, patch["u"], patch.own().sum(), patch.own().size, patch.x + patch.y + patch.z

        results = self.results(look, path, ghosts=2, patch_size=500)
        np.testing.assert_equal(self.held, results)
        self.assertGreater(len(results), 11)
        places = 6 + np.indices(CUBE.shape).sum(axis=0) / 2
        for start, u, _, _, place in results:
            box = tuple(slice(first, first + count) for first, count in zip(start, u.shape))
            assert_array_equal(u, CUBE[box])
            assert_array_equal(place, places[box])
        self.assertEqual(sum(result[3] for result in results), CUBE.size)
        self.assertAlmostEqual(sum(result[2] for result in results), CUBE.sum())

        output = self.s.map(lambda patch: {"u": laplacian(patch["u"])}, path, ghosts=1, patch_size=500)
        assert_array_equal(self.s.fetch(output), laplacian(CUBE))
        self.assert_same_picture(output, oriel.Volume({"u": laplacian(CUBE)}, origin=(1, 2, 3), spacing=0.5), kind="isosurface", value=0.0)

    def test_sums_do_not_depend_on_the_ranks(self) -> None:
        array = RANDOM.random((64, 64, 40), np.float32)
        sums = [s.get(s.reduce(operator.add, s.map(lambda patch, by: by * patch.values.sum(), array, s.put(2)))) for s in (self.one, self.s)]
        self.assertEqual(sums[0], sums[1])
        assert_allclose(sums[0], 2 * array.sum(dtype=float), 1e-6)

    def test_types_components_and_cells(self) -> None:
        along = [np.arange(n + 1.0) ** 2 for n in CUBE.shape]
        fields: dict[str, NDArray[Any]] = {"n": (CUBE * 200).astype(np.uint8), "v": RANDOM.random((*CUBE.shape, 3), np.float32)}
        path = self.saved(oriel.Volume(cell_fields=fields, coordinates=along), "cells.vtr")
        (whole,) = self.s.get(self.s.map(lambda patch: patch, path, fields=["n", "v", "2 * v.y"]))
        self.assertEqual((whole.on, whole["n"].dtype, whole["v"].dtype), ("cell", np.uint8, np.float32))
        np.testing.assert_equal(whole.fields, {**fields, "2 * v.y": 2 * fields["v"][..., 1]})
        assert_array_equal(whole.y.ravel(), (along[1][1:] + along[1][:-1]) / 2)
        copy = self.s.extract(self.s.map(lambda patch: patch.fields, path, patch_size=700))
        np.testing.assert_equal((copy.cell_fields, copy.coordinates), (fields, along))

    def test_a_flat_grid(self) -> None:
        assert_array_equal(self.s.fetch(self.s.map(lambda patch: patch.values > 0.5, CUBE[..., 0], ghosts=1, patch_size=40)), CUBE[..., 0] > 0.5)

    def test_an_adaptive_grid(self) -> None:
        write_levels(path := self.folder / "levels.vthb")

        def look(patch: oriel.GridPatch) -> Any:
            x, y, z = np.broadcast_arrays(patch.x, patch.y, patch.z)
            refined = (abs(np.stack([x, y, z]) - 4) < 2).all(axis=0)
            expected = np.where(refined, x, np.floor(x) + 0.5)  # a coarser leaf gives its value, and finer ones their mean
            return patch.level, patch.own().size, (patch.own() * np.prod(patch.spacing)).sum(), abs(patch["u"] - expected).max()

        for results in (self.results(look, path, ghosts=2, patch_size=100), self.held):
            levels, sizes, integrals, errors = np.transpose(results)
            self.assertEqual((sizes[levels == 0].sum(), sizes[levels == 1].sum()), (512 - 64, 512))
            self.assertEqual((integrals.sum(), errors.max()), (4 * 512, 0))
        self.assert_same_picture(self.s.map(lambda patch: patch.fields, path, ghosts=1, patch_size=100), path, kind="slice", normal=(0, 0, 1))

    def test_a_mesh(self) -> None:
        def look(patch: oriel.MeshPatch) -> Any:
            return patch.cell_ids, patch.own_cells, patch.points[patch.cells], patch["p"][patch.cells], patch.own("c"), patch.own("p")

        for shuffle, rings in ((False, 2), (True, 1)):
            mesh = hexahedra(9, shuffle)
            path = self.saved(mesh, f"mesh{rings}.vtu")
            for results in (self.results(look, path, ghosts=rings, patch_size=100), self.held):
                for ids, own, places, values, _, _ in results:
                    assert_array_equal(places, mesh.points[mesh.cells[ids]])
                    assert_array_equal(values, mesh["p"][mesh.cells[ids]])
                    reached = ids[:own]
                    for _ in range(rings):
                        reached = np.flatnonzero(np.isin(mesh.cells, mesh.cells[reached]).any(axis=1))
                    assert_array_equal(np.sort(ids), reached)
                assert_array_equal(np.concatenate([result[4] for result in results]), mesh["c"])
                assert_array_equal(np.sort(np.concatenate([result[5] for result in results])), np.sort(mesh["p"]))
        self.assertRaisesRegex(oriel.InputError, "ghosts=1", self.s.get, self.s.map(lambda patch: patch.own("p"), path, patch_size=100))
        self.assert_same_picture(self.s.map(lambda patch: patch.fields, path, ghosts=1, patch_size=100), path, field="p")

    def test_pieces_whose_seam_differs_in_its_last_bits(self) -> None:
        for i, shift in enumerate((0, 2 + 1e-15)):
            half = hexahedra(2)
            self.saved(oriel.Mesh(half.points + np.array([shift, 0, 0]), half.cells, fields=half.fields), f"half{i}.vtu")
        path = self.folder / "halves.pvtu"
        path.write_text(
            '<VTKFile type="PUnstructuredGrid"><PUnstructuredGrid><PPointData><PDataArray type="Float64" Name="p"/></PPointData>'
            '<PPoints><PDataArray type="Float64" NumberOfComponents="3"/></PPoints><Piece Source="half0.vtu"/><Piece Source="half1.vtu"/></PUnstructuredGrid></VTKFile>'
        )
        results = self.results(lambda patch: (len(patch.types), len(patch.points), len(patch.own("p"))), path, ghosts=1)
        self.assertEqual(results, [(12, 36, 27), (12, 36, 18)])

    def test_a_derivative_on_a_mesh(self) -> None:
        path = self.saved(mesh := hexahedra(6), "mesh.vtu")
        results = self.results(lambda patch: (patch.point_ids, patch.values), path, fields="grad(p)", patch_size=50)
        ids, gradients = (np.concatenate(part) for part in zip(*results))
        inside = (abs(mesh.points[ids] - 3) < 3).all(axis=1)
        assert_allclose(gradients[inside], 2 * mesh.points[ids][inside])

    def test_particles(self) -> None:
        points, ids = RANDOM.random((2000, 3)), np.arange(2000)
        path = self.saved(oriel.Particles(points, {"id": ids}), "particles.vtp")
        results = self.results(lambda patch: (patch.points, patch["id"]), path, patch_size=150)
        np.testing.assert_equal(self.held, results)
        np.testing.assert_equal([np.concatenate(part) for part in zip(*results)], [points, ids])
        large = self.s.get(self.s.map(lambda patch: patch["id"], oriel.Particles(points, {"id": ids + (1 << 60)})))
        assert_array_equal(large[0], ids + (1 << 60))

        def neighbors(places: NDArray[Any]) -> NDArray[Any]:
            return np.asarray((np.linalg.norm(places[:, None] - places, axis=2) < 0.1).sum(axis=1))

        results = self.results(lambda patch: (patch.own("id"), patch.own(neighbors(patch.points))), path, ghosts=0.1, patch_size=150)
        self.assertGreater(len(results), 8)
        order, counts = (np.concatenate(part) for part in zip(*results))
        assert_array_equal(np.sort(order), ids)
        assert_array_equal(counts, neighbors(points)[order])
        self.assert_same_picture(self.s.map(lambda patch: {"id": patch["id"]}, path, patch_size=150), path)

    def test_large_whole_numbers_keep_every_bit(self) -> None:
        for first, kind in ((-(2**62) + 1, np.int64), (2**64 - 999, np.uint64)):
            points, cells = RANDOM.random((300, 3)), RANDOM.permuted(np.tile(np.arange(300), (200, 1)), axis=1)[:, :4]
            on_points, on_cells = (np.array([first + i for i in range(n)], kind) for n in (300, 200))
            mesh = oriel.Mesh(points, cells, shape="tetrahedron", fields={"p": on_points}, cell_fields={"c": on_cells})
            for patch in self.s.get(self.s.map(lambda patch: patch, mesh, ghosts=1, patch_size=70)):
                self.assertEqual((patch["p"].tolist(), patch["c"].tolist()), (on_points[patch.point_ids].tolist(), on_cells[patch.cell_ids].tolist()))

            hidden = RANDOM.random((5, 6, 10)) < 0.2
            fields: dict[str, NDArray[Any]] = {"id": on_points.reshape(hidden.shape), "vtkGhostType": hidden.astype(np.uint8) * 32}
            (ids,) = self.s.get(self.s.map(lambda patch: patch["id"], oriel.Volume(cell_fields=fields)))
            assert_array_equal(np.isnan(ids.astype(float)), hidden)
            self.assertEqual([int(v) for v in ids[~hidden]], fields["id"][~hidden].tolist())

        write_levels(path := self.folder / "ids.vthb", "Int64", lambda x: 2**60 + int(4 * x))
        for patch in self.s.get(self.s.map(lambda patch: patch, path, ghosts=2, patch_size=100)):
            x, y, z = np.broadcast_arrays(patch.x, patch.y, patch.z)
            refined = (abs(np.stack([x, y, z]) - 4) < 2).all(axis=0)
            self.assertEqual((patch["u"] - 2**60).tolist(), (4 * np.where(refined, x, np.floor(x) + 0.5)).tolist())
        self.assertEqual(np.unique(self.s.fetch(path, "u") - 2**60).tolist(), sorted({*range(2, 32, 4), *range(9, 24, 2)}))

    def test_particles_found_in_a_grid(self) -> None:
        def peaks(patch: oriel.GridPatch) -> Any:
            high = patch.values > 0.999
            return {"points": np.stack(np.broadcast_arrays(patch.x, patch.y, patch.z), axis=-1)[high], "u": patch.values[high]}

        found = self.s.extract(self.s.map(peaks, CUBE, patch_size=300))
        assert_array_equal(sorted(found.positions.tolist()), np.argwhere(CUBE > 0.999))
        assert_array_equal(CUBE[tuple(found.positions.astype(int).T)], found["u"])

    def test_mistakes(self) -> None:
        s = self.s
        self.assertRaisesRegex(oriel.InputError, "nothing", s.map, len, {"u": CUBE}, fields="nothing")
        self.assertRaisesRegex(oriel.InputError, "whole number", s.map, len, CUBE, ghosts=0.5)
        self.assertRaisesRegex(oriel.InputError, "filter's cells", s.map, len, CUBE, filter="isosurface", value=0.5)
        self.assertRaises(ZeroDivisionError, s.render, s.map(lambda patch: 1 // 0, CUBE))
        for function, message in (
            (lambda patch: 1.0, "not a float"),
            (lambda patch: patch.values[1:], "does not fit patch"),
            (lambda patch: {f"u{patch.index}": patch.values}, "the same arrays"),
        ):
            self.assertRaisesRegex(oriel.InputError, message, s.render, s.map(function, CUBE, patch_size=3000))


class LiveMapsTest(support.InFolder):
    def test_a_step_of_a_simulation(self) -> None:
        self.simulate()
        with oriel.connect("heat.oriel", wait=support.PATIENCE, patience=support.PATIENCE, ranks=4, paused=True) as run:
            run.advance(2)
            step, u = run.next_step(), run.fetch("u")
            total = run.reduce(operator.add, run.map(lambda patch: patch.own("u").sum(), ghosts=1, patch_size=50))
            run.resume()
            self.assertEqual(run.get(total), run.get(run.reduce(operator.add, run.map(lambda patch: patch.own().sum(), u, ghosts=1, patch_size=50))))
            output = run.map(lambda patch: patch.fields, step, ghosts=2, patch_size=50)
            self.assert_same(run.fetch(output, "u"), u)
            self.assert_same(run.fetch(output, "label"), heat.labels(2))
            self.assertEqual(run.render(output, field="u", **SMALL).png, step.render(field="u", **SMALL).png)
            (some,) = run.get(run.map(lambda patch: patch["some"][..., 0], step, set="holed"))
            assert_array_equal(some, np.where(np.indices(heat.SHAPE)[0] < 10, 1, np.nan))
            tags = run.get(run.map(lambda patch: patch["tag"], step, set="dust", patch_size=5))
            self.assert_same(np.concatenate(tags), heat.labels(2)[:, 0, 0])
