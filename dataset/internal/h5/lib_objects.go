package h5

import (
	"errors"
	"math"
	"slices"
	"strings"

	"github.com/oriel-hpc/oriel/internal/dynlib"
)

// entries names some of a group's links.
type entries struct {
	Group place
	Names []string
}

func (l *lib) describePath(p place) description {
	file := l.file(p)
	parent := l.open("H5Oopen", file, "/", defaults)
	if p.Path == "/" {
		return l.describeObject(parent)
	}
	// Asking for a link under one that is missing would be an error like any other.
	names := strings.Split(p.Path[1:], "/")
	for i, name := range names {
		if l.do("H5Iget_type", parent) != idOfGroup || l.do("H5Lexists", parent, name, defaults) == 0 {
			break
		}
		if i == len(names)-1 {
			return l.describeLink(parent, name)
		}
		parent = l.open("H5Oopen", parent, name, defaults)
	}
	return description{}
}

func (l *lib) describeEntries(e entries) []description {
	group := l.open("H5Oopen", l.file(e.Group), e.Group.Path, defaults)
	all := make([]description, len(e.Names))
	for i, name := range e.Names {
		all[i] = l.describeLink(group, name)
	}
	return all
}

func (l *lib) describeLink(group id, name string) (d description) {
	err := l.try(func() { d = l.describeObject(l.open("H5Oopen", group, name, defaults)) })
	if err == nil {
		return d
	}
	d = description{Kind: Broken, Problem: err.Error()}
	var info [16]int32 // starts with the kind of link
	isLink := l.Int(l.either("H5Lget_info2", "H5Lget_info"), group, name, &info, defaults) >= 0 && info[0] != hardLink
	if d.OutOfReach = isLink || errors.Is(err, errTooNew); isLink && strings.Contains(d.Problem, "corrupt") {
		d.Problem = "it is a link to something that is missing or unreadable"
	}
	return d
}

const (
	idOfGroup, idOfDataSet = 2, 5
	hardLink, softLink     = 0, 1
)

func (l *lib) describeObject(object id) description {
	const basicFields = 1
	var info [64]uint64 // every version's starts with the file's number and the object's address
	l.do(l.either("H5Oget_info3", "H5Oget_info2", "H5Oget_info"), object, &info, basicFields)
	d := description{Kind: NamedType, Address: info[1], File: l.text("H5Fget_name", object), Attributes: l.attributes(object)}
	switch l.do("H5Iget_type", object) {
	case idOfGroup:
		d.Kind = Group
	case idOfDataSet:
		d.Kind = DataSet
		t := l.open("H5Dget_type", object)
		d.Shape, _ = l.shape(l.open("H5Dget_space", object))
		d.Element, d.Members = l.element(t), l.members(t)
		checkShape(slices.Concat(d.Shape, d.Element.Inner))
		d.Storage = l.storage(object, t, d)
	}
	return d
}

// shape returns the sizes of a data space, and the sizes that it may grow to, which are negative if unlimited.
func (l *lib) shape(space id) (shape, limits []int) {
	const null = 2
	if l.do("H5Sget_simple_extent_type", space) == null {
		return []int{0}, []int{0}
	}
	shape, limits = make([]int, maxRank), make([]int, maxRank)
	rank := l.do("H5Sget_simple_extent_dims", space, shape, limits)
	for axis, size := range shape[:rank] {
		if uint(size) > uint(limits[axis]) {
			fail("the file is corrupt: the shape %v exceeds its own limits", shape[:rank])
		}
	}
	checkShape(shape[:rank])
	return shape[:rank], limits[:rank]
}

// checkShape refuses a shape whose count of bytes might overflow.
func checkShape(shape []int) {
	count := 1.0
	for _, size := range shape {
		count *= math.Max(1, float64(uint(size)))
	}
	if count > 1<<56 {
		fail("the file is corrupt: the shape %v is impossibly large", shape)
	}
}

func (l *lib) listLinks(p place) (links []link) {
	group := l.open("H5Oopen", l.file(p), p.Path, defaults)
	iterate := l.either("H5Literate2", "H5Literate")
	collect := dynlib.Callback(func(_, name, info, _ uintptr) int {
		links = append(links, link{dynlib.TextAt(name), *dynlib.At[int32](info) == softLink})
		return 0
	})
	if l.Int(iterate, group, byCreation, increasing, nil, collect, nil) < 0 {
		links = nil
		l.do(iterate, group, byName, increasing, nil, collect, nil)
	}
	for _, link := range links {
		if link.Name == "" || link.Name == "." || strings.Contains(link.Name, "/") {
			fail("the file is corrupt: %s has an entry named %q", p.Path, link.Name)
		}
	}
	return links
}

func (l *lib) attributes(object id) map[string]Value {
	var names []string
	l.do("H5Aiterate2", object, byName, increasing, nil, dynlib.Callback(func(_, name, _, _ uintptr) int {
		names = append(names, dynlib.TextAt(name))
		return 0
	}), nil)
	all := map[string]Value{}
	for _, name := range names {
		attribute := l.open("H5Aopen", object, name, defaults)
		t := l.open("H5Aget_type", attribute)
		all[name] = l.value(t, l.open("H5Aget_space", attribute), func(dst []byte) { l.do("H5Aread", attribute, t, dst) })
	}
	return all
}

func (l *lib) readDataSet(p place) Value {
	set := l.dataSet(p)
	l.checkFilters(set)
	t := l.open("H5Dget_type", set)
	return l.value(t, l.open("H5Dget_space", set), func(dst []byte) { l.do("H5Dread", set, t, everything, everything, defaults, dst) })
}

func (l *lib) dataSet(p place) id {
	access := l.open("H5Pcreate", l.constant("H5P_CLS_DATASET_ACCESS_ID"))
	l.do("H5Pset_efile_prefix", access, "${ORIGIN}") // else values in a separate file are sought in the working folder
	return l.open("H5Dopen2", l.file(p), p.Path, access)
}

// maxRank is the most axes that HDF5 allows.
const maxRank = 32
