"""A figure of two panels in VTK, as a movie or a PDF: figure_peer.py movie|pdf OUT_PREFIX GLOB

Prints the seconds, and the CPU seconds with ffmpeg's, from the end of the imports to the finished file.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import vtkmodules.vtkRenderingFreeType
import vtkmodules.vtkRenderingGL2PSOpenGL2  # noqa: F401
from settings import EYE, MIDDLE, SIZE, SLICE_EYE, VIEW_ANGLE
from vtk_peer import READERS, colors, surface, with_scalars
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkCommonCore import vtkSMPTools, vtkUnsignedCharArray
from vtkmodules.vtkCommonDataModel import vtkDataSet
from vtkmodules.vtkIOExportGL2PS import vtkGL2PSExporter
from vtkmodules.vtkRenderingAnnotation import vtkScalarBarActor
from vtkmodules.vtkRenderingCore import (
    vtkImageSlice,
    vtkImageSliceMapper,
    vtkProp,
    vtkRenderer,
    vtkRenderWindow,
    vtkTextActor,
)

# The share of the height that oriel gives the colour bar, and the size of its text in pixels.
STRIP, FONT_SIZE = 115 / SIZE[1], 24


def middle_slice(data: vtkDataSet) -> vtkProp:
    """Shows one layer of a grid that has been read already."""
    if not data.IsA("vtkImageData"):
        return surface("slice", data)
    mapper = vtkImageSliceMapper()
    mapper.SetInputData(data)
    mapper.SetSliceNumber(data.GetDimensions()[2] // 2)
    prop = vtkImageSlice()
    prop.SetMapper(mapper)
    prop.GetProperty().SetLookupTable(colors(1))
    prop.GetProperty().UseLookupTableScalarRangeOn()
    return prop


class Figure:
    def __init__(self) -> None:
        self.window = vtkRenderWindow()
        self.window.SetOffScreenRendering(True)
        self.window.SetMultiSamples(0)
        self.window.SetSize(*SIZE)
        self.panels = [self.add_panel(0, "(a) Isosurface", EYE, [0, 0, 1]), self.add_panel(1, "(b) Slice", SLICE_EYE, [0, 1, 0])]
        self.shown: list[vtkProp] = []
        bar, strip = vtkScalarBarActor(), vtkRenderer()
        bar.SetLookupTable(colors(1))
        bar.SetTitle("f")
        bar.SetOrientationToHorizontal()
        bar.SetPosition(0.61, 0.45)
        bar.SetPosition2(0.28, 0.5)
        strip.SetViewport(0, 0, 1, STRIP)
        strip.AddViewProp(bar)
        self.window.AddRenderer(strip)

    def add_panel(self, column: int, title: str, eye: list[float], up: list[float]) -> vtkRenderer:
        renderer, text = vtkRenderer(), vtkTextActor()
        renderer.SetViewport(column / 2, STRIP, (column + 1) / 2, 1)
        camera = renderer.GetActiveCamera()
        camera.SetPosition(*eye)
        camera.SetFocalPoint(*MIDDLE)
        camera.SetViewAngle(VIEW_ANGLE)
        camera.SetViewUp(*up)
        text.SetInput(title)
        text.GetTextProperty().SetFontSize(FONT_SIZE)
        text.SetPosition(FONT_SIZE, SIZE[1] * (1 - STRIP) - 2 * FONT_SIZE)
        renderer.AddViewProp(text)
        self.window.AddRenderer(renderer)
        return renderer

    def show(self, path: Path) -> None:
        """Reads a file once, for both panels."""
        for renderer, prop in zip(self.panels, self.shown, strict=False):
            renderer.RemoveViewProp(prop)
        self.shown = []
        reader = READERS[path.suffix]()
        reader.SetFileName(str(path))
        reader.Update()
        data = with_scalars(reader.GetOutputDataObject(0))
        self.shown = [surface("isosurface", data), middle_slice(data)]
        for renderer, prop in zip(self.panels, self.shown, strict=True):
            renderer.AddViewProp(prop)
            renderer.ResetCameraClippingRange()


def movie(prefix: str, paths: list[Path]) -> None:
    """Pipes raw frames to ffmpeg, which has the encoder's settings that oriel gives it."""
    frames = f"-f rawvideo -pixel_format rgb24 -video_size {SIZE[0]}x{SIZE[1]} -framerate 24 -i pipe:0"
    colours = "-vf vflip,scale=out_color_matrix=bt709:out_range=tv:flags=accurate_rnd,format=yuv420p -colorspace bt709"
    arguments = f"-loglevel error -y {frames} {colours} -c:v libx264 -crf 17 -preset veryfast -movflags +faststart".split()
    figure, pixels = Figure(), vtkUnsignedCharArray()
    with subprocess.Popen(["ffmpeg", *arguments, f"{prefix}.mp4"], stdin=subprocess.PIPE) as ffmpeg:
        assert ffmpeg.stdin
        for path in paths:
            figure.show(path)
            figure.window.Render()
            figure.window.GetPixelData(0, 0, SIZE[0] - 1, SIZE[1] - 1, 0, pixels, 0)
            ffmpeg.stdin.write(vtk_to_numpy(pixels).data)
    if ffmpeg.returncode:
        sys.exit("ffmpeg failed")


def pdf(prefix: str, paths: list[Path]) -> None:
    """Writes the data as pixels and the rest as vectors, which is the exporter's fastest way."""
    figure, exporter = Figure(), vtkGL2PSExporter()
    figure.show(paths[0])
    exporter.SetRenderWindow(figure.window)
    exporter.SetFileFormatToPDF()
    exporter.SetSortToOff()
    exporter.CompressOff()
    exporter.Write3DPropsAsRasterImageOn()
    exporter.SetFilePrefix(prefix)
    exporter.Write()


def main(job: str, prefix: str, pattern: str) -> None:
    start, cpu_start = time.perf_counter(), sum(os.times()[:4])
    vtkSMPTools.SetBackend("STDThread")
    {"movie": movie, "pdf": pdf}[job](prefix, sorted(Path(pattern).parent.glob(Path(pattern).name)))
    print(time.perf_counter() - start, sum(os.times()[:4]) - cpu_start)


if __name__ == "__main__":
    main(*sys.argv[1:])
