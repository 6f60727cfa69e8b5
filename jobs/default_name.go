package jobs

import (
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/oriel-hpc/oriel/dataset/formats"
	"github.com/oriel-hpc/oriel/insitu"
)

// sourceAttribute is the extended attribute in which a picture that was named after a data file says which file that was.
const sourceAttribute = "user.oriel.source"

// DefaultPicture is a picture that is named after its data file. Files of one stem, such as a.vti and a.vtu, or
// run1/u.vti and run2/u.vti, must not replace each other's pictures, so each picture remembers its file.
type DefaultPicture struct {
	Path string
	// Taken is the first choice of name, if that is another file's picture.
	Taken  string
	source string // relative to the picture's folder where it is below that, so that the two can be moved together
}

// NameAfter returns the picture in dir that is the data file's already, or else the first name that is no other file's.
func NameAfter(data, dir string) DefaultPicture {
	if insitu.IsAddress(data) { // a live job finds a free name by itself
		return DefaultPicture{Path: filepath.Join(dir, strings.TrimSuffix(filepath.Base(data), filepath.Ext(data))+".png")}
	}
	first, p := filepath.Join(dir, formats.Stem(data)+".png"), DefaultPicture{source: filepath.Clean(data)}
	if relative, err := filepath.Rel(dir, data); err == nil && filepath.IsLocal(relative) {
		p.source = relative
	}
	for n := 1; ; n++ {
		p.Path = withNumber(first, n)
		// A first choice that remembers no file is replaced, unless it is a live run's. A numbered one may well be the user's.
		if source := p.remembered(); !holdsData(p.Path) || source == "" && n == 1 && !(liveLabels{}).has(p.Path) || isSameFile(dir, source, p.source) {
			return p
		}
		p.Taken = first
	}
}

func isSameFile(dir, a, b string) bool {
	within := func(path string) string {
		if filepath.IsAbs(path) {
			return path
		}
		return join(dir, path)
	}
	first, exists := idOf(within(a))
	second, _ := idOf(within(b))
	return a == b || exists && first == second
}

// sidecar takes the attribute's place on a file system that has none.
func (p DefaultPicture) sidecar() string {
	return filepath.Join(filepath.Dir(p.Path), "."+filepath.Base(p.Path)+".source")
}

func (p DefaultPicture) remembered() string {
	value := make([]byte, unix.PathMax)
	if n, err := unix.Getxattr(p.Path, sourceAttribute, value); err == nil {
		return string(value[:n])
	}
	value, _ = os.ReadFile(p.sidecar()) // there may be none
	return string(value)
}

// Remember notes the data file with the picture, once that is written.
func (p DefaultPicture) Remember() error {
	if p.source == "" || !holdsData(p.Path) || unix.Setxattr(p.Path, sourceAttribute, []byte(p.source), 0) == nil {
		return nil
	}
	return os.WriteFile(p.sidecar(), []byte(p.source), 0o666)
}
