package buffer

import (
	"errors"
	"fmt"
	"io/fs"
	"os"

	"github.com/dustin/go-humanize"
)

// spillFile holds spilled blocks in slots, which blocks of the same size class reuse.
type spillFile struct {
	dir  string
	file *os.File
	end  int64
	free map[int64][]int64
}

func (s *spillFile) open() error {
	file, err := os.CreateTemp(s.dir, "oriel-spill-")
	if err != nil {
		return err
	}
	s.file, s.free = file, map[int64][]int64{}
	return os.Remove(file.Name())
}

func (s *spillFile) write(data []byte) (offset int64, err error) {
	if s.file == nil {
		if err := s.open(); err != nil {
			return 0, err
		}
	}
	class := sizeClass(int64(len(data)))
	if free := s.free[class]; len(free) > 0 {
		offset, s.free[class] = free[len(free)-1], free[:len(free)-1]
	} else {
		offset = s.end
		s.end += class
	}
	if _, err := s.file.WriteAt(data, offset); err != nil {
		s.vacate(offset, class)
		return 0, err
	}
	return offset, nil
}

func (s *spillFile) vacate(offset, class int64) {
	punchHole(s.file, offset, class)
	s.free[class] = append(s.free[class], offset)
}

func (s *spillFile) close() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

func amount(bytes int64) string { return humanize.IBytes(uint64(bytes)) }

// cause leaves out the name of a file that nobody can see.
func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

func (p *Pool) writeOut(data []byte) (offset int64, err error) {
	if offset, err = p.spill.write(data); err != nil {
		return 0, fmt.Errorf("over the memory budget of %s, and cannot spill to %s: %w; "+
			"raise the budget or choose another spill folder", amount(p.budget), p.spill.dir, cause(err))
	}
	p.usage.Spilled += int64(len(data))
	return offset, nil
}

func (p *Pool) spillOut(b *Block) error {
	offset, err := p.writeOut(b.Bytes())
	if err != nil {
		return err
	}
	p.unlist(b)
	p.putBack(b.region)
	b.region, b.spilled = nil, offset
	return nil
}

func (p *Pool) restore(b *Block) error {
	r, err := p.take(sizeClass(b.size))
	if err != nil {
		return err
	}
	if b.region != nil { // another goroutine restored it while take had let go of the lock
		p.putBack(r)
		return nil
	}
	if _, err := p.spill.file.ReadAt(r.writable[:b.size], b.spilled); err != nil {
		p.putBack(r)
		return fmt.Errorf("cannot read a spilled array back from %s: %w", p.spill.dir, cause(err))
	}
	p.unspill(b)
	b.region = r
	return nil
}

func (p *Pool) unspill(b *Block) {
	p.spill.vacate(b.spilled, sizeClass(b.size))
	p.usage.Spilled -= b.size
}
