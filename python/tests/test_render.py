"""Pictures of arrays and files, beside those of the command line."""

from __future__ import annotations

import os
import pickle
import zlib
from pathlib import Path
from typing import Any

import numpy as np
import oriel
import support
from numpy.typing import NDArray
from oriel.keys import Filter
from support import blob, rendered

SIZE = "96x64"


def decoded(png: bytes) -> NDArray[np.uint8]:
    """A plain PNG reader, so that the pixels are checked by something other than oriel."""
    width, height, channels = int.from_bytes(png[16:20], "big"), int.from_bytes(png[20:24], "big"), {2: 3, 6: 4}[png[25]]
    at, packed = 8, b""
    while at < len(png):
        size = int.from_bytes(png[at : at + 4], "big")
        packed, at = packed + png[at + 8 : at + 8 + size] * (png[at + 4 : at + 8] == b"IDAT"), at + size + 12
    rows, image = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(height, -1), np.zeros((height + 1, width + 1, channels), int)
    for y, row in enumerate(rows, start=1):
        for x, delta in enumerate(row[1:].reshape(width, channels), start=1):
            near = np.array([image[y, x - 1], image[y - 1, x], image[y - 1, x - 1]])
            paeth = np.choose(abs(near[0] + near[1] - near[2] - near).argmin(axis=0), near) if row[0] == 4 else 0
            image[y, x] = (delta + (0, near[0], near[1], (near[0] + near[1]) // 2, paeth)[row[0]]) % 256
    return image[1:, 1:].astype(np.uint8)


class RenderTest(support.WithSession):
    def test_an_array_gives_the_file_of_the_command(self) -> None:
        u = blob().astype(np.float32)
        np.save("u.npy", np.ascontiguousarray(u.T))  # a file is indexed z, y, x
        cases: list[tuple[dict[str, Any], list[str]]] = [
            ({}, []),
            ({"value": 50}, ["--value=50"]),
            ({"normal": "z", "origin": (0, 0, 30), "colormap": "magma", "title": "<é>"}, ["--normal=z", "--origin=0,0,30", "--colormap=magma", "--title=<é>"]),
            ({"spacing": (1, 3, 1), "from_": (1, 1, 0), "range": np.array([0, 80])}, ["--spacing=1,3,1", "--from=1,1,0", "--range=0,80"]),
            ({"layer": {"value": 50}, "camera": {"zoom": 2}, "image": {"transparent": True}}, ["--value=50", "--zoom=2", "--transparent"]),
        ]
        for keys, flags in cases:
            with self.subTest(flags):
                wanted = rendered("u.npy", "--size", SIZE, *flags)
                self.s.render(u, size=(96, 64), **keys).save("new/array.png")
                self.assertEqual(Path("new/array.png").read_bytes(), wanted)
                self.assertEqual(self.s.render(Path("u.npy"), size=SIZE, **keys).png, wanted)

    def test_pixels_are_those_of_the_file(self) -> None:
        for transparent in (False, True):
            picture = self.s.render(blob(), size=(47, 31), value=50, transparent=transparent)
            self.assertEqual(picture.pixels.shape, (31, 47, 3 + transparent))
            self.assert_same(np.asarray(picture), decoded(picture._repr_png_()))
        self.assertEqual(os.listdir(), [])

    def test_other_formats(self) -> None:
        np.save("u.npy", blob().T)
        picture = self.s.render("u.npy", size=SIZE, value=50, background="white")
        for name in ("a.jpg", "a.pdf", "a.svg"):
            picture.save(name)
            self.assertEqual(Path(name).read_bytes(), rendered("u.npy", "--size", SIZE, "--value=50", "--background=white", output="b" + name))
        self.assertRaisesRegex(oriel.InputError, "bmp", picture.save, "a.bmp")
        self.assertRaisesRegex(oriel.Disconnected, "only as .png", pickle.loads(pickle.dumps(picture)).save, "a.jpg")

    def test_any_layout_and_type(self) -> None:
        u = blob().round()
        padded, members = np.pad(u, 2), np.zeros(u.shape, [("flag", "u1"), ("u", "f8")])
        members["u"] = u
        layouts = [
            np.asfortranarray(u), padded[2:-2, 2:-2, 2:-2], np.asfortranarray(padded)[2:-2, 2:-2, 2:-2], u[::-1, :, ::-1].copy()[::-1, :, ::-1],
            u[::-1].copy()[::-1], u.transpose(1, 0, 2).copy().transpose(1, 0, 2), u.repeat(2, axis=2)[..., ::2], members["u"], u.tolist(),
            *(u.astype(dtype) for dtype in ("u1", "i1", "i2", "u2", "i4", "u8", "f2", "f4", ">f4", ">i2", np.longdouble)),
        ]  # fmt: skip
        keys: dict[str, Any] = {"size": SIZE, "value": 49.5, "color": "white", "annotate": False}
        wanted = self.s.render(u, **keys).png
        self.assertTrue(self.s._lender.in_place)
        with oriel.start(3) as sending:
            sending._lender.in_place = False  # as from another host
            for n, array in enumerate(layouts):
                with self.subTest(n):
                    self.assertEqual(self.s.render(array, **keys).png, wanted)
                    self.assertEqual(sending.render(array, **keys).png, wanted)

    def test_masked_values_are_not_drawn(self) -> None:
        u = blob((30, 20))
        self.assertEqual(self.s.render(np.ma.masked_greater(u, 50), size=SIZE).png, self.s.render(np.where(u > 50, np.nan, u), size=SIZE).png)
        self.assertEqual(self.s.render(u > 50, size=SIZE).png, self.s.render((u > 50).astype(np.uint8), size=SIZE).png)

    def test_data_sets_equal_their_files(self) -> None:
        u, random = blob((12, 9, 10)), np.random.default_rng(1)
        flow, places = np.stack([u, -u, u[::-1]]), random.random((200, 3))
        sets: dict[str, Any] = {
            "grid.vti": oriel.Volume({"u": u, "flow": np.moveaxis(flow, 0, -1)}, origin=(1, 2, 3), spacing=(1, 2, 0.5)),
            "cells.vti": oriel.Volume(cell_fields={"u": np.asfortranarray(u), "flow": np.moveaxis(flow, 0, -1).copy()}),
            "stretched.vtr": oriel.Volume({"u": u}, coordinates=[np.arange(n) ** 1.5 for n in u.shape]),
            "dust.vtp": oriel.Particles(places, {"u": places[:, 0] * 100}),
            "solid.vtu": oriel.Mesh(places, np.arange(200).reshape(-1, 4), "tetrahedron", {"u": places[:, 1]}),
        }
        for name, data in sets.items():
            with self.subTest(name):
                self.s.run(data, extracts=[{"path": name}])
                wanted = rendered(name, "--size", SIZE, "--field=u")
                self.assertEqual(self.s.render(data, size=SIZE, field="u").png, wanted)
                self.assertEqual(self.s.render(self.s.extract(name), size=SIZE, field="u").png, wanted)

    def test_atoms(self) -> None:
        Path("salt.xyz").write_text("3\n\nNa 0 0 0\nCl 2.5 0 0\nNa 0 2.5 1\n")
        field = next(iter(self.s.info("salt.xyz")["fields"]))
        atoms = oriel.Particles([[0.0, 0, 0], [2.5, 0, 0], [0, 2.5, 1]], {field: ["Na", "Cl", "Na"]})
        self.assertEqual(self.s.render(atoms, size=SIZE).png, rendered("salt.xyz", "--size", SIZE))

    def test_a_job_file_and_its_keys(self) -> None:
        u, dust = blob(), np.random.default_rng(2).random((50, 3)) * 20
        np.save("u.npy", u.T)
        np.save("dust.npy", dust)
        Path("job.toml").write_text(
            'data.path = "u.npy"\nsource.dust.path = "dust.npy"\nsource.shell = {filter = "isosurface", value = 40}\n'
            'layer = [{source = "shell", color = "red"}, {source = "dust", radius = 1}]\nimage = {size = [96, 64], path = "job.png"}\n'
        )
        self.assertEqual(self.s.render("job.toml").pixels.shape, (64, 96, 3))
        self.assertFalse(Path("job.png").exists())
        support.command("run", "job.toml")
        wanted = Path("job.png").read_bytes()
        self.assertEqual(self.s.render("job.toml").png, wanted)
        self.assertEqual(self.s.render("job.toml", size=40).pixels.shape, (40, 40, 3))
        keys: dict[str, Any] = {"layers": [{"source": "shell", "color": "red"}, {"source": "dust", "radius": 1}], "size": SIZE}
        shell: Filter = {"filter": "isosurface", "value": 40}
        given, files = self.s.render(u, sources={"dust": dust, "shell": shell}, **keys), self.s.render("u.npy", sources={"dust": "dust.npy", "shell": shell}, **keys)
        self.assertEqual(given.png, files.png)

    def test_a_series(self) -> None:
        for n in range(3):
            np.save(f"u{n}.npy", blob((10, 9, 8)) * (n + 1))
        self.assertEqual(self.s.render("u*.npy", step=-1, size=SIZE).png, rendered("u*.npy", "--step=-1", "--size", SIZE))
        first = self.s.render("u*.npy", size=SIZE, output="out/{frame}.png")
        self.assertEqual(sorted(os.listdir("out")), ["0000.png", "0001.png", "0002.png"])
        self.assertEqual(first.png, Path("out/0000.png").read_bytes())
        self.assertRaisesRegex(oriel.InputError, "4 frames need files", self.s.render, "u0.npy", frames=4)

    def test_loaded_data_is_a_snapshot(self) -> None:
        u = blob()
        cases: list[dict[str, Any]] = [{"value": 50}, {"value": 20, "zoom": 2}, {}, {"field": "value * 2"}, {"filter": "isosurface", "value": 30}, {"filter": "isosurface", "value": 60}]
        wanted = [self.s.render(u, size=SIZE, **keys).png for keys in cases]
        with self.s.load(u) as data:
            u[:] = 0
            self.assertEqual([self.s.render(data, size=SIZE, **keys).png for keys in cases], wanted)
        self.assertRaisesRegex(oriel.InputError, "closed", self.s.render, data)

    def test_a_loaded_file_is_read_again_if_it_changes(self) -> None:
        np.save("u.npy", blob())
        with self.s.load("u.npy") as data:
            self.s.render(data, size=SIZE)
            np.save("u.npy", blob((9, 8, 7)))
            self.assertEqual(self.s.render(data, size=SIZE).png, rendered("u.npy", "--size", SIZE))

    def test_mistakes(self) -> None:
        u = blob((6, 5, 4))
        mistakes: list[tuple[Any, dict[str, Any], str]] = [
            (u, {"colormop": "magma"}, 'colormop: unknown key; did you mean "colormap"'),
            (u, {"colormap": "magna"}, "magma"),
            (u, {"size": (1, 2, 3)}, "image.size"),
            (u, {"zoom": np.nan}, "zoom"),
            (u, {"range": (None, 1)}, "None"),
            (u, {"zoom": object()}, "cannot be a key's value"),
            (u, {"field": "rho"}, "rho"),
            (u, {"seeds": [0, 0, 0]}, "a filter's"),
            (u, {"threads": 2}, "start or connect"),
            (u * 1j, {}, "abs"),
            (np.zeros((0, 4, 4)), {}, "empty"),
            (3.0, {}, "single"),
            (None, {}, "name the data"),
            ("absent.vti", {}, "absent.vti"),
            ({"a": u, "b": u[1:]}, {}, "'b' has the shape"),
            (oriel.Mesh(u[:, 0, :3], [[0, 1, 6]]), {}, "6"),
            (oriel.Particles(u[:, 0, :3], {"m": [1, 2]}), {}, "'m' has the shape"),
        ]
        for data, keys, message in mistakes:
            with self.subTest(message):
                self.assertRaisesRegex(oriel.InputError, message, self.s.render, data, **keys)
