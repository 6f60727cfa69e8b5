"""Write data sets with VTK's and NumPy's own writers, in every mode, and list what each file must hold.

Usage: write_vtk.py FOLDER. The list goes to standard output as JSON.
"""

import itertools
import json
import os
import sys

import numpy as np
from vtkmodules import vtkCommonCore as core
from vtkmodules import vtkCommonDataModel as model
from vtkmodules import vtkIOImage, vtkIOLegacy, vtkIOParallelXML, vtkIOXML
from vtkmodules.util.numpy_support import numpy_to_vtk, vtk_to_numpy
from vtkmodules.util.vtkAlgorithm import VTKPythonAlgorithmBase
from vtkmodules.vtkCommonExecutionModel import (
    vtkStreamingDemandDrivenPipeline as Pipeline,
)
from vtkmodules.vtkFiltersParallel import (
    vtkExtractPolyDataPiece,
    vtkExtractUnstructuredGridPiece,
)

TYPES = ["int8", "uint8", "int16", "uint16", "int32", "uint32", "int64", "uint64", "float32", "float64"]
EXTENT = (2, 8, -3, 1, 5, 8)
rng = np.random.default_rng(1)
cases = []


def numbers(dtype, shape):
    """Values over the whole of an integer type's range; floats that six digits hold, as legacy text has."""
    if dtype.startswith("float"):
        return (rng.integers(-999, 999, shape) / 8).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def named(values, name):
    array = numpy_to_vtk(values, deep=True)
    array.SetName(name)
    return array


def add_arrays(data, text=True):
    n, points = data.GetNumberOfPoints(), data.GetPointData()
    points.SetScalars(named(numbers("float32", n), "first, with spaces"))
    for dtype in TYPES:
        points.AddArray(named(numbers(dtype, n), dtype))
    vectors = named(numbers("float64", (n, 3)), "vectors")
    vectors.SetComponentName(0, "along x")
    vectors.GetRange(-1)  # leaves a key in the array's information, which the writers save
    points.SetVectors(vectors)
    points.SetTensors(named(numbers("float32", (n, 9)), "tensors"))
    data.GetCellData().AddArray(named(numbers("int16", (data.GetNumberOfCells(), 2)), "pairs"))
    if text:
        bits, strings = core.vtkBitArray(), core.vtkStringArray()
        bits.SetName("bits")
        strings.SetName("strings")
        for i in range(n):
            bits.InsertNextValue(i % 3 == 0)
            strings.InsertNextValue("a b" * (i % 30))
        points.AddArray(strings)
        points.AddArray(bits)
    data.GetFieldData().AddArray(named(np.array([2.5]), "TimeValue"))
    return data


def points_of(count):
    points = core.vtkPoints()
    points.SetData(named(numbers("float32", (count, 3)), "Points"))
    return points


def image():
    data = model.vtkImageData()
    data.SetExtent(EXTENT)
    data.SetOrigin(1, -2, 0.5)
    data.SetSpacing(0.5, 2, 1.25)
    return data


def rectilinear():
    data = model.vtkRectilinearGrid()
    data.SetExtent(EXTENT)
    data.SetXCoordinates(named(np.arange(7.0) ** 2, "x"))
    data.SetYCoordinates(named(np.array([-4, -1, 0, 0.5, 3], "float32"), "y"))
    data.SetZCoordinates(named(np.array([1.0, 2, 4, 8]), "z"))
    return data


def structured():
    data = model.vtkStructuredGrid()
    data.SetExtent(EXTENT)
    data.SetPoints(points_of(140))
    return data


def with_cells(data, corners_of_type):
    data.SetPoints(points_of(40))
    data.Allocate(100)
    for kind, corners in corners_of_type.items():
        for _ in range(3):
            data.InsertNextCell(kind, corners, rng.permutation(40)[:corners].tolist())
    return data


def unstructured():
    return with_cells(model.vtkUnstructuredGrid(), dict(enumerate([1, 3, 2, 4, 3, 5, 6, 4, 4, 4, 8, 8, 6, 5, 10, 12], 1)))


def polygons():
    return with_cells(model.vtkPolyData(), {2: 2, 4: 3, 7: 5, 6: 4})


def flat(array):
    if array.IsA("vtkBitArray"):
        return "uint8", [array.GetValue(i) for i in range(array.GetNumberOfValues())]
    values = vtk_to_numpy(array)
    return values.dtype.name, values.astype("float64").ravel().tolist()


def truth(data):
    """Describe a data set through VTK's accessors. A volume's points let the test check its geometry."""
    found = {"Points": [data.GetPoint(i) for i in range(data.GetNumberOfPoints())], "Arrays": []}
    for on, group in (("point", data.GetPointData()), ("cell", data.GetCellData())):
        for array in filter(None, map(group.GetArray, range(group.GetNumberOfArrays()))):
            dtype, values = flat(array)
            found["Arrays"].append({"Name": array.GetName() or "", "Association": on, "Type": dtype, "Values": values})
    if data.IsA("vtkPointSet"):
        found["Cells"] = []
        for i in range(data.GetNumberOfCells()):
            ids = data.GetCell(i).GetPointIds()
            found["Cells"].append([data.GetCellType(i)] + [ids.GetId(k) for k in range(ids.GetNumberOfIds())])
    return found


def expect(data, files, time=None):
    cases.append({**truth(data), "Files": list(files), "Time": time})


def write(writer, data, name, *settings):
    if data is not None:
        writer.SetInputData(data)
    writer.SetFileName(name)
    for method, *args in settings:
        getattr(writer, method)(*args)
    writer.Write()
    return name


def every_xml_mode(data, kind, extension):
    modes = {"binary": (1, True), "base64": (2, True), "raw": (2, False), "ascii": (0, True)}
    compressors = ["None", "ZLib", "LZ4", "LZMA"]
    for mode, compressor, header, order in itertools.product(modes, compressors, [32, 64], ["Little", "Big"]):
        if extension != "vti" and (header, order) != (64, "Big") and compressor != "None":
            continue  # all types share the decoders
        if mode == "ascii" and (compressor, header) not in [("None", 32), ("ZLib", 64)]:
            continue
        yield write(
            getattr(vtkIOXML, f"vtkXML{kind}Writer")(),
            data,
            f"{mode}-{compressor}-{header}-{order}.{extension}",
            ("SetDataMode", modes[mode][0]),
            ("SetEncodeAppendedData", modes[mode][1]),
            (f"SetCompressorTypeTo{compressor}",),
            ("SetCompressionLevel", 1),
            ("SetHeaderType", header),
            (f"SetByteOrderTo{order}Endian",),
            ("SetBlockSize", 560),  # fills the last block of some arrays exactly
        )


def every_legacy_mode(data, prefix):
    for version, encoding in itertools.product([42, 51], ["ASCII", "Binary"]):
        name = f"{prefix}-{version}-{encoding}.vtk"
        yield write(vtkIOLegacy.vtkGenericDataObjectWriter(), data, name, ("SetFileVersion", version), (f"SetFileTypeTo{encoding}",))


class Cropper(VTKPythonAlgorithmBase):
    """Gives a writer just the extent that it asks for, as a parallel source does."""

    def __init__(self, data):
        super().__init__(nInputPorts=0, outputType=data.GetClassName())
        self.data = data

    def RequestInformation(self, _request, _inputs, outputs):
        outputs.GetInformationObject(0).Set(Pipeline.WHOLE_EXTENT(), EXTENT, 6)
        outputs.GetInformationObject(0).Set(self.CAN_PRODUCE_SUB_EXTENT(), 1)
        return 1

    def RequestData(self, _request, _inputs, outputs):
        output = self.GetOutputData(outputs, 0)
        output.DeepCopy(self.data)
        output.Crop(outputs.GetInformationObject(0).Get(Pipeline.UPDATE_EXTENT()))
        return 1


def in_pieces(data, kind, extension):
    """Write pieces into one file and into many. A grid must read as a whole, and a mesh as VTK appends it."""
    for parallel, ghosts in itertools.product(["", "P"], [0, 1]):
        writer = getattr(vtkIOParallelXML if parallel else vtkIOXML, f"vtkXML{parallel}{kind}Writer")()
        cutter = {"vtu": vtkExtractUnstructuredGridPiece, "vtp": vtkExtractPolyDataPiece}.get(extension)
        source = cutter() if cutter else Cropper(data)
        if cutter:
            source.SetInputData(data)
            source.SetCreateGhostCells(False)
        writer.SetInputConnection(source.GetOutputPort())
        settings = [("SetNumberOfPieces", 5), ("SetGhostLevel", ghosts)] + [("SetEndPiece", 4)] * bool(parallel)
        name = write(writer, None, f"pieces{ghosts}.{parallel.lower()}{extension}", *settings)
        if not cutter:
            expect(data, [name])
            continue
        reader = getattr(vtkIOXML, f"vtkXML{parallel}{kind}Reader")()
        reader.SetFileName(name)
        reader.Update()
        expect(reader.GetOutput(), [name])


def turned_images():
    for i, matrix in enumerate([(-1, 0, 0, 0, 1, 0, 0, 0, -1), (0, 0, 1, -1, 0, 0, 0, 1, 0)]):
        data = add_arrays(image())
        data.SetDirectionMatrix(*matrix)
        data.SetSpacing(0.5, -2, 1.25)
        data.GetCellData().Initialize()
        expect(data, [write(vtkIOXML.vtkXMLImageDataWriter(), data, f"turned{i}.vti")])


def single_arrays():
    for dtype, components in itertools.product(TYPES, [1, 3]):
        data, values = model.vtkImageData(), numbers(dtype, (4, 5, 7, components))
        data.SetDimensions(7, 5, 4)
        data.GetPointData().SetScalars(named(values.reshape(-1, components), ""))
        files = []
        for order, endian in itertools.product("CF", "<>"):
            files.append(f"{dtype}-{components}-{order}{'l' if endian == '<' else 'b'}.npy")
            np.save(files[-1], values.squeeze().astype(values.dtype.newbyteorder(endian), order=order))
        if not dtype.endswith("int64"):  # VTK gives those the MetaImage type of 32 bits
            for extension, compress in (("mha", True), ("mhd", False), ("mhd", True)):
                name = f"{dtype}-{components}-{compress}.{extension}"
                files.append(write(vtkIOImage.vtkMetaImageWriter(), data, name, ("SetCompression", compress)))
        expect(data, files)


os.chdir(sys.argv[1])
for make, kind, extension in [
    (image, "ImageData", "vti"),
    (rectilinear, "RectilinearGrid", "vtr"),
    (structured, "StructuredGrid", "vts"),
    (unstructured, "UnstructuredGrid", "vtu"),
    (polygons, "PolyData", "vtp"),
]:
    whole = add_arrays(make())
    expect(whole, [*every_xml_mode(whole, kind, extension), *every_legacy_mode(whole, extension)], time=2.5)
    if extension in ("vti", "vtr", "vtu"):
        in_pieces(add_arrays(make(), text=False), kind, extension)
# One kind of cell, since VTK regroups the cells of polygonal pieces by their kind.
in_pieces(add_arrays(with_cells(model.vtkPolyData(), {7: 5}), text=False), "PolyData", "vtp")
turned_images()
single_arrays()
json.dump(cases, sys.stdout)
