"""Fields, tables and extracts as arrays."""

from __future__ import annotations

import csv
from typing import Any

import numpy as np
import oriel
import support
from support import blob


class ResultsTest(support.WithSession):
    ranks = 4

    def test_fields_keep_every_bit(self) -> None:
        random = np.random.default_rng(3)
        for dtype in ("u1", "i1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"):
            for shape in ((13, 7, 9), (13, 7, 9, 3), (13, 7)):
                with self.subTest(dtype=dtype, shape=shape):
                    u = np.frombuffer(random.bytes(int(np.prod(shape)) * int(dtype[1])), dtype).reshape(shape)
                    u = np.where(np.isfinite(u), u, 0).astype(dtype)
                    self.assert_same(self.s.fetch(u), u)
                    self.assert_same(self.s.fetch(oriel.Volume(cell_fields={"u": np.asfortranarray(u)}), "u"), u)
                    listed = u.reshape(13 * 7, -1)[:, :3].squeeze()
                    self.assert_same(self.s.fetch(oriel.Particles(random.random((13 * 7, 3)), {"u": listed}), "u"), listed)

    def test_large_whole_numbers_survive_holes_filters_and_probes(self) -> None:
        for first, kind in ((-(2**62) + 1, np.int64), (2**64 - 999, np.uint64)):
            ids = np.array([first + i for i in range(300)], kind)
            cube, hidden = ids.reshape(5, 6, 10), np.arange(300).reshape(5, 6, 10) % 7 == 0
            holed = oriel.Volume(cell_fields={"id": cube, "vtkGhostType": hidden.astype(np.uint8) * 32})
            for got in (self.s.fetch(holed, "id"), self.s.extract(holed)["id"]):
                self.assert_same(np.isnan(got.astype(float)), hidden)
                self.assertEqual([int(v) for v in got[~hidden]], cube[~hidden].tolist())
            self.assert_same(self.s.fetch(holed, "id", np.s_[1:2, 2:3, 3:4]), cube[1:2, 2:3, 3:4])

            row = oriel.Particles(np.outer(np.arange(300.0), (1, 0, 0)), {"id": ids, "n": np.arange(300.0)})
            self.assert_same(self.s.extract(row)["id"], ids)
            self.assert_same(self.s.extract(row, filter="clip", origin=(99.5, 0, 0), normal=(1, 0, 0))["id"], ids[100:])
            self.assert_same(self.s.extract(row, filter="threshold", field="n", range=(5, 9), fields=["id"])["id"], ids[5:10])
            self.assertEqual([int(v) for v in self.s.table(row, fields=["id"], points=[(7, 0, 0), (8, 0, 0)])["id"]], ids[7:9].tolist())

    def test_an_array_with_z_fastest_is_turned_in_tiles(self) -> None:
        with oriel.start() as s:
            for dtype in ("u1", "f4", "f8"):
                u = np.random.default_rng(5).integers(0, 255, (150, 37, 43)).astype(dtype)
                self.assert_same(s.fetch(u), u)
                self.assert_same(s.fetch(u, region=np.s_[3:, 5:30, 2:-2]), u[3:, 5:30, 2:-2])
                self.assert_same(s.fetch(oriel.Volume(u, spacing=(-1, 1, -1))), u[::-1, :, ::-1])

    def test_regions_are_numpys(self) -> None:
        random = np.random.default_rng(4)
        u = random.random((37, 23, 29, 2))
        np.save("u.npy", u.transpose(2, 1, 0, 3))
        rows = u.reshape(-1, 2)

        def index(n: int) -> Any:
            start, stop = (None if random.random() < 0.3 else int(end) for end in random.integers(-n - 2, n + 2, 2))
            return int(random.integers(-n, n)) if random.random() < 0.2 else slice(start, stop, int(random.choice([1, 1, 2, 5, -1, -3])))

        with oriel.start(3, memory="1MiB") as small, small.load(oriel.Particles(rows, {"u": rows})) as dust:
            regions: list[Any] = [np.s_[..., 1], np.s_[3], np.s_[:, :, 5], *(tuple(map(index, u.shape)) for _ in range(40))]
            for region in regions:
                with self.subTest(region):
                    self.assert_same(small.fetch("u.npy", region=region), u[region])
                    part = index(len(rows))
                    self.assert_same(small.fetch(dust, "u", part), rows[part])
        self.assertRaisesRegex(IndexError, "along y", self.s.fetch, u, region=(0, 23))

    def test_expressions(self) -> None:
        u = blob((12, 9, 10))
        grid = oriel.Volume({"u": u}, spacing=0.5)
        self.assert_same(self.s.fetch(grid, "2 * u + x"), 2 * u + 0.5 * np.arange(12)[:, None, None])
        inner = np.s_[1:-1, 1:-1, 1:-1]
        np.testing.assert_allclose(self.s.fetch(grid, "grad(u)", inner), np.moveaxis(np.gradient(u, 0.5), 0, -1)[inner], rtol=1e-9, atol=1e-9)

    def test_tables_are_a_jobs(self) -> None:
        for n in range(3):
            np.save(f"u{n}.npy", blob((12, 9, 10)) * (n + 1))
        tables: list[dict[str, Any]] = [{}, {"bins": 5}, {"by": "z", "bins": 4}, {"start": (0, 0, 0), "end": (5, 5, 5), "samples": 4}, {"points": np.ones((2, 3))}]
        for n, keys in enumerate(tables):
            with self.subTest(keys):
                self.s.run("u*.npy", tables=[{**keys, "path": f"{n}.csv"}])  # type: ignore[typeddict-item]
                with open(f"{n}.csv") as file:
                    names, *wanted = csv.reader(file)
                rows = self.s.table("u*.npy", **keys)
                self.assertEqual(rows.dtype.names, tuple(names))
                self.assertEqual(rows.tolist(), [tuple(text if name == "field" else float(text or "nan") for name, text in zip(names, row)) for row in wanted])
        last = self.s.table("u*.npy", step=-1)
        self.assertEqual((last["step"].tolist(), last["max"].tolist()), ([2], [blob((12, 9, 10)).max() * 3]))

    def test_an_isosurface(self) -> None:
        x, y, z = np.meshgrid(*[np.linspace(-1, 1, 33)] * 3, indexing="ij")
        ball = oriel.Volume({"r": np.sqrt(x * x + y * y + z * z), "h": x}, origin=-1, spacing=1 / 16)
        cases: list[dict[str, Any]] = [{"value": 0.75}, {"filter": "isosurface", "value": 0.75}, {"sources": {"s": {"filter": "isosurface", "value": 0.75}}, "source": "s"}]
        for keys in cases:
            shell = self.s.extract(ball, fields=["h"], **keys)
            np.testing.assert_allclose(np.linalg.norm(shell.points, axis=1), 0.75, atol=2e-3)
            np.testing.assert_allclose(shell["h"], shell.points[:, 0], atol=1e-6)
            self.assert_same(self.s.fetch(ball, "h", **keys), shell["h"])
            a, b, c = shell.points[shell.cells].transpose(1, 0, 2)
            area = np.linalg.norm(np.cross(b - a, c - a), axis=1).sum() / 2
            self.assertAlmostEqual(area, 4 * np.pi * 0.75**2, delta=0.03)
            self.assertAlmostEqual(self.s.table(ball, fields=["1"], **keys)["integral"][0], area, places=3)

    def test_a_mesh_of_polyhedra(self) -> None:
        corners = [[0, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [9, 9, 9]]
        mesh = oriel.Mesh(corners, [[[0, 2, 1], [0, 1, 3], [1, 2, 3], [0, 3, 2]]], "polyhedron", {"n": np.arange(5)}, {"c": [6.0]})
        self.assertAlmostEqual(self.s.table(mesh, fields=["c"])["integral"][0], 1)
        self.assert_same(self.s.fetch(mesh, "n"), np.arange(5))  # with the point that no cell uses
        self.assertAlmostEqual(self.s.table(self.s.extract(mesh), fields=["c"])["integral"][0], 1)

    def test_info(self) -> None:
        info = self.s.info(oriel.Volume({"u": np.zeros((4, 3), "f4")}, spacing=(2, 1)))
        self.assertEqual((info["kind"], info["dims"], info["bounds"], info["steps"]), ("volume", [4, 3, 1], [[0, 0, 0], [6, 2, 0]], 1))
        self.assertEqual(info["fields"]["u"]["type"], "float32")
