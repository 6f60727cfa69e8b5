package h5

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/dataset"
)

// Kind says what an object is.
type Kind int

// The kinds of object.
const (
	absent Kind = iota
	Group
	DataSet
	NamedType
	// Broken is a link that leads nowhere, or an object that cannot be opened. Only [Object.Children] returns such.
	Broken
)

// description is what a helper says about an object.
type description struct {
	Kind Kind
	// Problem says why it is broken, and OutOfReach that this is no sign of damage.
	Problem    string
	OutOfReach bool
	Attributes map[string]Value
	// File holds the object, which an external link may have led to, and Address tells it from the file's others.
	File    string
	Address uint64
	Shape   []int
	Element element
	Members []element
	Storage storage
}

// element is the type of a data set's elements, or of one member of them.
type element struct {
	Member string
	// Type is empty unless the element is a number, or an array of numbers that has the shape Inner.
	Type      dataset.Type
	BigEndian bool
	Inner     []int
	// Converted says that the file has an unusual type, which the library converts to Type.
	Converted bool
}

// Object is a group or a data set. Its fields and slices are shared, and must not be changed.
type Object struct {
	// Path leads from the root, as in "/fields/density".
	Path string
	Kind Kind
	// Shape is a data set's, the slowest axis first. A scalar has no axes, and an element that is an array adds its own.
	Shape []int
	// Type is that of a data set of numbers, and otherwise empty.
	Type dataset.Type

	file     *file
	about    description
	links    func() ([]link, error)
	children func() ([]*Object, error)
	tiles    func() (*tiling, error)
}

// link is an entry of a group. A soft link is another name for something in the same file.
type link struct {
	Name string
	Soft bool
}

func newObject(f *file, path string, d description) *Object {
	o := &Object{Path: path, Kind: d.Kind, Shape: slices.Concat(d.Shape, d.Element.Inner), Type: d.Element.Type, file: f, about: d}
	o.links, o.children, o.tiles = sync.OnceValues(o.askLinks), sync.OnceValues(o.askChildren), sync.OnceValues(o.askTiles)
	return o
}

// Name returns the last part of the path, or the name of a member.
func (o *Object) Name() string {
	if member := o.about.Element.Member; member != "" {
		return member
	}
	return path.Base(o.Path)
}

// File returns the path that was given to [Open].
func (o *Object) File() string { return o.file.path }

// Files returns the files that an object is read from: the opened one, and those that links or a virtual data set name.
func (o *Object) Files() []string {
	return append([]string{o.file.path}, slices.DeleteFunc(append([]string{o.about.File}, o.about.Storage.Sources...),
		func(name string) bool { return name == "" || name == o.file.absolute })...)
}

// Err says why an object is [Broken], and is otherwise nil.
func (o *Object) Err() error {
	if o.Kind != Broken {
		return nil
	}
	return fmt.Errorf("cannot open %s: %s", o.Path, o.about.Problem)
}

// OutOfReach reports whether a [Broken] object is a link to something missing, or too new for the library. The rest of
// the file can then be trusted.
func (o *Object) OutOfReach() bool { return o.about.OutOfReach }

// Identity is equal for the names of one object.
type Identity struct {
	file    string
	address uint64
}

// Identity tells an object from all others.
func (o *Object) Identity() Identity { return Identity{o.about.File, o.about.Address} }

// Units returns the attribute that states the units of a data set, under any of its usual names, or "".
func (o *Object) Units() string {
	return cmp.Or(o.Attr("units").Text(), o.Attr("Units").Text(), o.Attr("unit").Text(), o.Attr("Unit").Text(), o.Attr("UNITS").Text())
}

// Get returns the object at a path, which starts at o unless it starts with a slash.
func (o *Object) Get(name string) (*Object, error) {
	if path.IsAbs(name) {
		return o.file.object(path.Clean(name))
	}
	return o.file.object(path.Join(o.Path, name))
}

// Find is Get for what may be left out: it then returns nil, and no error.
func (o *Object) Find(name string) (*Object, error) {
	found, err := o.Get(name)
	if errors.Is(err, ErrNotFound) {
		return nil, nil
	}
	return found, err
}

// Has reports whether there is an object at a path that can be opened.
func (o *Object) Has(name string) bool {
	_, err := o.Get(name)
	return err == nil
}

func (o *Object) askLinks() ([]link, error) {
	if o.Kind != Group {
		return nil, nil
	}
	return listLinks(o.file.place(o.Path))
}

// Names lists a group's entries without opening them: in the order of their making if the file keeps it, else by name.
func (o *Object) Names() ([]string, error) {
	links, err := o.links()
	names := make([]string, len(links))
	for i, l := range links {
		names[i] = l.Name
	}
	return names, err
}

// Children returns what [Object.Names] lists, at less cost than a Get for each. Some may be [Broken].
func (o *Object) Children() ([]*Object, error) { return o.children() }

func (o *Object) askChildren() (children []*Object, err error) {
	const batch = 1024
	names, err := o.Names()
	if err != nil {
		return nil, err
	}
	for names := range slices.Chunk(names, batch) {
		all, err := describeEach(entries{o.file.place(o.Path), names})
		if err != nil {
			return nil, err
		}
		for i, d := range all {
			children = append(children, o.file.remember(path.Join(o.Path, names[i]), d))
		}
	}
	return children, nil
}

// ErrSkip keeps [Object.Walk] out of the group whose visit returns it.
var ErrSkip = errors.New("skip this group")

// Walk visits everything under a group, parents first. A group that has several names is entered once, and by a soft
// link only if it has no other name there.
func (o *Object) Walk(visit func(*Object) error) error {
	entered := map[Identity]bool{}
	var enter func(*Object) error
	aliases := []*Object{o}
	enter = func(group *Object) error {
		id := group.Identity()
		if group.Kind != Group || entered[id] {
			return nil
		}
		entered[id] = true
		children, err := group.Children()
		links, _ := group.links()
		for i := 0; i < len(children) && err == nil; i++ {
			switch err = visit(children[i]); {
			case errors.Is(err, ErrSkip):
				err = nil
			case err == nil && links[i].Soft:
				aliases = append(aliases, children[i])
			case err == nil:
				err = enter(children[i])
			}
		}
		return err
	}
	for ; len(aliases) > 0; aliases = aliases[1:] {
		if err := enter(aliases[0]); err != nil {
			return err
		}
	}
	return nil
}

// Attr returns an attribute, or the zero Value if there is none.
func (o *Object) Attr(name string) Value { return o.about.Attributes[name] }

// HasAttr reports whether there is such an attribute, of whatever type.
func (o *Object) HasAttr(name string) bool {
	_, ok := o.about.Attributes[name]
	return ok
}

// Members returns the numeric members of a data set of compounds, each as a data set of its own.
func (o *Object) Members() (members []*Object) {
	for _, member := range o.about.Members {
		d := o.about
		d.Element, d.Members = member, nil
		members = append(members, newObject(o.file, o.Path, d))
	}
	return members
}

// Count returns the number of a data set's values.
func (o *Object) Count() int { return product(o.Shape) }

// Value reads all of a small data set of any type, such as strings or compounds.
func (o *Object) Value() (Value, error) {
	if o.Kind != DataSet {
		return Value{}, fmt.Errorf("%s is not a data set", o.Path)
	}
	if o.Type == "" {
		v, err := readValue(o.file.place(o.Path))
		return v, o.blame(err)
	}
	numbers, err := Read[float64](o)
	return Value{Shape: o.Shape, Numbers: numbers}, err
}

// blame names the object in an error. blame(nil) is nil.
func (o *Object) blame(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%s: %w", o.Path, err)
}

func product(sizes []int) int {
	n := 1
	for _, size := range sizes {
		n *= size
	}
	return n
}
