package symbols

import (
	"bytes"
	"debug/elf"
	"encoding/hex"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
)

// systemDebugFolder is where distributions install the debug information of their packages.
var systemDebugFolder = "/usr/lib/debug"

// openBuild opens the module if it is still that build, and then its separate debug file if it has one.
func openBuild(m Module) (files []*os.File) {
	defer ignoreMalformed()
	file, object := openIf(m.Path, m.is)
	if file != nil {
		if files = append(files, file); hasLines(object) {
			return files
		}
	}
	var paths []string
	if len(m.BuildID) > 2 {
		paths = append(paths, filepath.Join(systemDebugFolder, ".build-id", m.BuildID[:2], m.BuildID[2:]+".debug"))
	}
	name, checksum := debugLink(object)
	if folder := filepath.Dir(m.Path); name != "" {
		paths = append(paths, filepath.Join(folder, name), filepath.Join(folder, ".debug", name), filepath.Join(systemDebugFolder, folder, name))
	}
	belongs := func(file *os.File, debug *elf.File) bool {
		if m.BuildID != "" {
			return hasLines(debug) && m.is(file, debug)
		}
		sum := crc32.NewIEEE()
		_, err := io.Copy(sum, file)
		return err == nil && name != "" && sum.Sum32() == checksum
	}
	for _, path := range append(paths, m.Path+".debug") {
		if file, _ := openIf(path, belongs); file != nil {
			return append(files, file)
		}
	}
	return files
}

// openIf returns nil unless the path is an ELF file that is wanted.
func openIf(path string, wanted func(*os.File, *elf.File) bool) (*os.File, *elf.File) {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait
		return nil, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, nil
	}
	object, err := elf.NewFile(file)
	if err != nil || !wanted(file, object) {
		_ = file.Close() // it was only read
		return nil, nil
	}
	return file, object
}

// is tells whether a file is of this build. Equal code would not show that, since moving a line changes only the line tables.
func (m Module) is(file *os.File, object *elf.File) bool {
	if m.BuildID != "" {
		return buildID(object) == m.BuildID
	}
	info, err := file.Stat()
	return err == nil && info.Size() == m.Size && info.ModTime().UnixNano() == m.Modified
}

func hasLines(object *elf.File) bool {
	return object.Section(".debug_line") != nil || object.Section(".zdebug_line") != nil
}

func buildID(object *elf.File) string {
	const headSize, typeBuildID = 12, 3
	for _, section := range object.Sections {
		if section.Type != elf.SHT_NOTE {
			continue
		}
		notes, _ := section.Data()
		padded := func(size int) int { return (size + 3) &^ 3 }
		for order := object.ByteOrder; len(notes) >= headSize; {
			nameSize, size := int(order.Uint32(notes)), int(order.Uint32(notes[4:]))
			start := headSize + padded(nameSize)
			if start+size > len(notes) {
				break
			}
			if order.Uint32(notes[8:]) == typeBuildID && string(notes[headSize:headSize+nameSize]) == "GNU\x00" {
				return hex.EncodeToString(notes[start : start+size])
			}
			notes = notes[min(start+padded(size), len(notes)):]
		}
	}
	return ""
}

// debugLink returns what 'objcopy --add-gnu-debuglink' stores.
func debugLink(object *elf.File) (name string, checksum uint32) {
	if object == nil || object.Section(".gnu_debuglink") == nil {
		return "", 0
	}
	link, _ := object.Section(".gnu_debuglink").Data()
	text, rest, _ := bytes.Cut(link, []byte{0})
	if len(rest) < 4 {
		return "", 0
	}
	return string(text), object.ByteOrder.Uint32(rest[len(rest)-4:])
}
