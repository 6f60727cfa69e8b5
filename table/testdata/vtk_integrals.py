"""Prints, as JSON, the least value, the greatest and the integral of each array of one component in a VTK XML file."""

import json
import sys

from vtkmodules.vtkFiltersParallel import vtkIntegrateAttributes
from vtkmodules.vtkIOXML import vtkXMLGenericDataObjectReader

reader = vtkXMLGenericDataObjectReader()
reader.SetFileName(sys.argv[1])
reader.Update()
integrator = vtkIntegrateAttributes()
integrator.SetInputData(reader.GetOutput())
integrator.Update()

found = {}
for association, prefix in enumerate(["points.", "cells."]):
    arrays = reader.GetOutput().GetAttributes(association)
    for array in map(arrays.GetArray, range(arrays.GetNumberOfArrays())):
        integral = array and integrator.GetOutput().GetAttributes(association).GetArray(array.GetName())  # ids have none
        if integral and array.GetNumberOfComponents() == 1:
            found[prefix + array.GetName()] = [*array.GetRange(), integral.GetTuple1(0)]
print(json.dumps(found))
