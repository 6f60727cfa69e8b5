package scene

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/oriel-hpc/oriel/dataset"
	"github.com/oriel-hpc/oriel/internal/setting"
)

// keyIndex gives the place of each key among the fields of [LayerSettings].
var keyIndex = func() map[string]int {
	index := map[string]int{}
	for field := range reflect.TypeFor[LayerSettings]().Fields() {
		key, _, _ := strings.Cut(field.Tag.Get("toml"), ",")
		index[key] = field.Index[0]
	}
	return index
}()

// gives reports whether a key is set.
func (l *LayerSettings) gives(key string) bool {
	return !reflect.ValueOf(l).Elem().Field(keyIndex[key]).IsZero()
}

// StatedKind returns the kind that the layer names or that its keys imply. It is "" if they suit several kinds.
func (l *LayerSettings) StatedKind() Kind {
	if l.Kind != "" {
		return l.Kind
	}
	for _, d := range definitions {
		if slices.ContainsFunc(d.ImpliedBy, l.gives) {
			return d.Kind
		}
	}
	return ""
}

// KindFor returns the layer's stated kind, or else the usual one for its data.
func (l *LayerSettings) KindFor(header *dataset.Header) Kind {
	switch stated := l.StatedKind(); {
	case stated != "":
		return stated
	case header.Kind == dataset.KindParticles:
		return Particles
	case l.Extinction == nil && header.HasGrid() && (slices.Contains(header.Grid.Dims[:], 1) || header.Grid.SingleLayer() >= 0):
		return Slice
	case l.Extinction != nil || header.HasGrid() && l.edges() == nil:
		return Volume
	}
	return Surface
}

// SetKind gives the layer its kind for some data, and that kind's defaults. It refuses the keys of other kinds,
// which would change nothing.
func (l *LayerSettings) SetKind(c *setting.Checker, header *dataset.Header) {
	l.Kind = l.KindFor(header)
	for _, other := range definitions {
		for _, key := range other.Keys {
			if l.gives(key) && !l.Kind.Takes(key) {
				c.Fail(key, fmt.Errorf("it is for kind = %s, and this layer's kind is %q; remove it, or change the kind", kindsTaking(key), l.Kind))
			}
		}
	}
	d := l.Kind.Definition()
	if l.Shade == nil {
		l.Shade = new(d.shade == nil || d.shade(l))
	}
	if d.Color != nil && l.Color == nil && l.Colors == nil && l.Colormap == "" && l.Range == nil && l.ColorBy == "" {
		l.Color = new(*d.Color)
	}
}

// kindsTaking names the kinds that take a key, for a message.
func kindsTaking(key string) string {
	var names []string
	for _, d := range definitions {
		if slices.Contains(d.Keys, key) {
			names = append(names, strconv.Quote(string(d.Kind)))
		}
	}
	return strings.Join(names, " or ")
}
