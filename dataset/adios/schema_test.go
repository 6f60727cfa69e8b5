package adios

import "testing"

func FuzzVTX(f *testing.F) {
	f.Add(`<VTKFile><ImageData WholeExtent="0 1 0 2 0 3"><Piece><CellData><DataArray Name="TIME"> t </DataArray></CellData></Piece></ImageData></VTKFile>`)
	f.Add(`<VTKFile><UnstructuredGrid><Piece><Points><DataArray Name="x"/></Points><PointData><DataArray/></PointData></Piece></UnstructuredGrid></VTKFile>`)
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parseSchema(text)
		if err != nil {
			return
		}
		arrays, _ := s.arrays()
		for _, a := range arrays {
			if len(a.variables()) == 0 {
				t.Errorf("%q has no variable", a.Name)
			}
		}
		if s.Image == nil {
			return
		}
		if grid, err := s.imageGrid(); err == nil && min(grid.Dims[0], grid.Dims[1], grid.Dims[2]) < 1 {
			t.Errorf("the grid %v is taken", grid)
		}
	})
}
