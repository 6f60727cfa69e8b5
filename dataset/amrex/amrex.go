// Package amrex reads the plotfiles of AMReX and BoxLib: a folder with an adaptive grid, and a folder in it for each
// species of particles.
package amrex

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/dataset/internal/container"
	"github.com/oriel-hpc/oriel/dataset/internal/stream"
)

// Format reads a plotfile or one species in it, named by its folder or by its Header.
var Format = &container.Format{Claims: claims, Open: open}

const headerName = "Header"

func folderOf(path string) string {
	if filepath.Base(path) == headerName {
		return filepath.Dir(path)
	}
	return path
}

// claims takes a folder that has lost its Header or its levels too, so that the error can say so.
func claims(path string) bool {
	return stream.Exists(folderOf(path), headerName) || stream.Exists(folderOf(path), "Level_0")
}

func open(path, _ string, choice dataset.Choice) (*dataset.Data, error) {
	folder := folderOf(path)
	if isSpecies(folder) {
		// Checkpoints hold species too, but their own Header is not that of a plotfile.
		around, err := readPlotfile(filepath.Dir(folder))
		if err != nil {
			around = nil
		}
		return openSpecies(folder, around)
	}
	p, err := readPlotfile(folder)
	if err != nil {
		return nil, err
	}
	items, err := p.contents()
	if err == nil {
		items, err = choice.Resolve(items)
	}
	if err != nil {
		return nil, err
	}
	var d *dataset.Data
	if chosen := items[dataset.Chosen(items)[0]]; chosen.Kind == dataset.KindAMR {
		d, err = p.openGrid()
	} else {
		d, err = openSpecies(filepath.Join(folder, chosen.Name), p)
	}
	if err != nil {
		return nil, err
	}
	d.Contents = items
	return d, nil
}

// contents lists the grid, unless it has no fields, and the species. One that cannot be read is refused when it is chosen.
func (p *plotfile) contents() (items []dataset.Item, err error) {
	if len(p.names) > 0 {
		items = append(items, dataset.Item{Name: "grid", Kind: dataset.KindAMR, About: "adaptive grid", Arrays: p.names})
	}
	entries, err := os.ReadDir(p.folder)
	for _, entry := range entries {
		folder := filepath.Join(p.folder, entry.Name())
		if !isSpecies(folder) {
			continue
		}
		item := dataset.Item{Name: entry.Name(), Kind: dataset.KindParticles, About: "species that cannot be read"}
		if s := (species{folder: folder}); readText(s.header(), s.parseStart) == nil {
			item.About, item.Arrays = fmt.Sprintf("species of %d particles", s.count), s.arrayNames()
		}
		items = append(items, item)
	}
	if err == nil && items == nil {
		err = errors.New("the plotfile has neither fields nor particles")
	}
	return items, err
}
