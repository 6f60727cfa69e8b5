package adios

import (
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/bp"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
)

const schemaName = "vtk.xml"

// schema is the layout that VTX describes: a VTK XML file whose arrays name variables.
type schema struct {
	Type  string `xml:"type,attr"`
	Image *struct {
		WholeExtent string `xml:",attr"`
		Origin      string `xml:",attr"`
		Spacing     string `xml:",attr"`
		Piece       piece
	} `xml:"ImageData"`
	Mesh *piece `xml:"UnstructuredGrid>Piece"`
}

type piece struct {
	Points    []dataArray `xml:"Points>DataArray"`
	PointData []dataArray `xml:"PointData>DataArray"`
	CellData  []dataArray `xml:"CellData>DataArray"`
}

type dataArray struct {
	Name string `xml:",attr"`
	// Ordering is SOA if each component is stored whole before the next.
	Ordering string `xml:",attr"`
	// Text may name a variable for each component. Otherwise the variable has the array's name.
	Text string `xml:",chardata"`

	on dataset.Association
}

func (a dataArray) variables() []string {
	if names := strings.Fields(a.Text); len(names) > 0 {
		return names
	}
	return []string{a.Name}
}

// schemaOf returns a file's schema, or "". As in ParaView, a file beside the data comes before the attribute.
func schemaOf(f *bp.File) (string, error) {
	text, err := os.ReadFile(f.Beside(schemaName))
	if !errors.Is(err, fs.ErrNotExist) {
		return string(text), err
	}
	if f.IsEmpty() {
		return "", nil
	}
	first, err := f.Step(0)
	if err != nil {
		return "", err
	}
	attribute, err := first.Attribute(schemaName)
	return attribute.Text(), err
}

func parseSchema(text string) (*schema, error) {
	s := new(schema)
	if err := xml.Unmarshal([]byte(text), s); err != nil {
		return nil, fmt.Errorf("its %s is corrupt: %w", schemaName, err)
	}
	switch {
	case s.Image == nil && s.Mesh == nil:
		return nil, fmt.Errorf("its %s is of the type %q, which is not supported; VTX has ImageData and UnstructuredGrid", schemaName, s.Type)
	case s.Image == nil && len(s.Mesh.Points) == 0:
		return nil, fmt.Errorf("its %s names no Points", schemaName)
	case len(s.piece().PointData)+len(s.piece().CellData) > dataset.MaxArrays:
		return nil, fmt.Errorf("its %s passes the limit of %d arrays", schemaName, dataset.MaxArrays)
	}
	return s, nil
}

func (s *schema) piece() *piece {
	if s.Image != nil {
		return &s.Image.Piece
	}
	return s.Mesh
}

// arrays lists the fields, and the variable that holds the time, if any. Those that only number things come last.
func (s *schema) arrays() (arrays []dataArray, time string) {
	var last []dataArray
	for i, a := range slices.Concat(s.piece().PointData, s.piece().CellData) {
		if a.on = dataset.OnPoints; i >= len(s.piece().PointData) {
			a.on = dataset.OnCells
		}
		switch {
		case a.Name == "TIME":
			time = a.variables()[0]
		case a.Name == "CYCLE":
		case strings.HasPrefix(a.Name, "vtk"):
			last = append(last, a)
		default:
			arrays = append(arrays, a)
		}
	}
	return append(arrays, last...), time
}

// HasMesh reports whether a step has the cells of a mesh, which may serve later steps too.
func HasMesh(step *bp.Step) bool { return step.Variable(connectivityName) != nil }

// stepName holds the number of a step, and that of the last step that has the mesh.
const stepName = "%d/%d"

func (s *schema) steps(f *bp.File, _ dataset.Choice) (steps []container.Step, err error) {
	arrays, time := s.arrays()
	var withMesh int
	err = f.Each(func(step *bp.Step) error {
		hasMesh := s.Image != nil || HasMesh(step)
		if hasMesh {
			withMesh = step.Number
		}
		// A step that lacks all the fields holds something else, such as a mesh for the steps that follow.
		if len(arrays) > 0 && !slices.ContainsFunc(arrays, func(a dataArray) bool { return step.Variable(a.variables()[0]) != nil }) {
			return nil
		}
		listed := container.Step{Name: fmt.Sprintf(stepName, step.Number, withMesh)}
		if v := step.Variable(time); v.IsNumber() {
			listed.Time, listed.HasTime = v.Value, true
		}
		steps = append(steps, listed)
		return nil
	})
	if err == nil && len(steps) == 0 && !f.IsEmpty() {
		err = fmt.Errorf("it has none of the variables that its %s names", schemaName)
	}
	return steps, err
}

func (s *schema) open(f *bp.File, name string, _ dataset.Choice) (d *dataset.Data, err error) {
	var number, withMesh int
	if _, err := fmt.Sscanf(name, stepName, &number, &withMesh); err != nil {
		return nil, err
	}
	var scope scope
	for _, n := range slices.Compact([]int{withMesh, number}) {
		step, err := f.Step(n)
		if err != nil {
			return nil, err
		}
		scope = slices.Insert(scope, 0, step)
	}
	if s.Image != nil {
		d, err = s.openImage(scope)
	} else {
		d, err = s.openMesh(scope)
	}
	if err != nil {
		return nil, err
	}
	d.Format = "ADIOS2 VTX"
	attributes, err := scope[0].Attributes("")
	for i, a := range d.Arrays {
		d.Arrays[i].Units = unitsOf(attributes, a.Name)
	}
	return d, err
}

// scope is a step, and then perhaps the earlier one that has the mesh.
type scope []*bp.Step

// find returns the variables of an array, or nil if it was not written.
func (s scope) find(a dataArray) (found []*bp.Variable) {
	for _, name := range a.variables() {
		at := slices.IndexFunc(s, func(step *bp.Step) bool { return step.Variable(name) != nil })
		if at < 0 {
			return nil
		}
		found = append(found, s[at].Variable(name))
	}
	return found
}
