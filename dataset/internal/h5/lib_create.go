package h5

import (
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
)

type creation struct {
	File string
	Layout
}

// layOut creates a file without its values, and returns where each data set's belong.
func (l *lib) layOut(c creation) (places []int64) {
	const truncate, early, never = 2, 1, 1
	// Objects that note when they were made would give other bytes each time.
	timeless := func(class string) id {
		properties := l.open("H5Pcreate", l.constant("H5P_CLS_"+class+"_CREATE_ID"))
		l.do("H5Pset_obj_track_times", properties, 0)
		return properties
	}
	file, ofGroups, ofSets := l.open("H5Fcreate", c.File, truncate, timeless("FILE"), defaults), timeless("GROUP"), timeless("DATASET")
	l.do("H5Pset_alloc_time", ofSets, early)
	l.do("H5Pset_fill_time", ofSets, never)
	groups := map[string]id{}
	for _, path := range c.Groups {
		groups[path] = l.open("H5Gcreate2", file, path, defaults, ofGroups, defaults)
	}
	for _, a := range c.Attributes {
		l.createAttribute(groups[a.Of], a)
	}
	for _, d := range c.DataSets {
		set := l.open("H5Dcreate2", file, d.Path, l.standardType(d.Type), l.spaceOf(d.Shape...), defaults, ofSets, defaults)
		places = append(places, l.Call("H5Dget_offset", set))
	}
	l.do("H5Fflush", file, 0) // closing reports no error
	return places
}

func (l *lib) spaceOf(shape ...int) id { return l.open("H5Screate_simple", len(shape), shape, nil) }

func (l *lib) standardType(t dataset.Type) id {
	return l.constant("H5T_" + strings.NewReplacer("uint", "STD_U", "int", "STD_I", "float", "IEEE_F").Replace(string(t)) + "LE")
}

func (l *lib) createAttribute(group id, a NewAttribute) {
	const scalar, nullPadded = 0, 1
	var kind, space id
	var values any
	switch {
	case a.Ints != nil:
		kind, space, values = l.standardType(dataset.Int64), l.spaceOf(len(a.Ints)), a.Ints
	case a.Numbers != nil:
		kind, space, values = l.standardType(dataset.Float64), l.spaceOf(len(a.Numbers)), a.Numbers
	default:
		kind, space, values = l.open("H5Tcopy", l.constant("H5T_C_S1")), l.open("H5Screate", scalar), a.Text
		l.do("H5Tset_size", kind, len(a.Text))
		l.do("H5Tset_strpad", kind, nullPadded)
	}
	l.do("H5Awrite", l.open("H5Acreate2", group, a.Name, kind, space, defaults, defaults), kind, values)
}
