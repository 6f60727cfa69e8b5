package cuda

import (
	"cmp"
	"fmt"
	"runtime"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// StageSize is the most that passes through one piece of pinned memory.
const StageSize = 1 << 20

// stage is pinned host memory, which the GPU can copy to and from while the host does something else.
type stage struct {
	memory []byte
	copied handle // an event after the latest copy
}

func (c *Context) newStage() (*stage, error) {
	event, err := c.driver.newEvent()
	if err != nil {
		return nil, err
	}
	memory, err := c.driver.allocPinned(StageSize)
	return &stage{memory, event}, err
}

func (s *stage) upload(stream Stream, dst uint64, size int) error {
	if err := stream.driver.upload(dst, s.memory[:size], stream.handle); err != nil {
		return err
	}
	return stream.driver.record(s.copied, stream.handle)
}

func (s *stage) download(stream Stream, src uint64, size int) error {
	if err := stream.driver.download(s.memory[:size], src, stream.handle); err != nil {
		return err
	}
	return stream.driver.record(s.copied, stream.handle)
}

// alternate is Do with two stages: the host works on one while the GPU copies the other.
func (c *Context) alternate(do func(Stream, [2]*stage) error) error {
	var stages [2]*stage
	for i := range stages {
		s, err := c.stages.take(c.newStage)
		if err != nil {
			return err
		}
		defer c.stages.put(s)
		stages[i] = s
	}
	return c.Do(func(stream Stream) error { return do(stream, stages) })
}

// mostLanes is how many threads copy one array. One moves memory at a fraction of the rate of the bus to a GPU.
const mostLanes = 8

// pieces deals out the pieces of a copy, each of which fills a stage.
type pieces struct {
	size  int
	dealt atomic.Int64
}

// next returns the bytes from and up to which a piece goes, which are equal if none is left.
func (p *pieces) next() (from, to int) {
	end := int(p.dealt.Add(StageSize))
	return min(end-StageSize, p.size), min(end, p.size)
}

// inLanes has several threads share a copy, each with a stream and stages of its own.
func (c *Context) inLanes(size int, lane func(Stream, [2]*stage, *pieces) error) error {
	all := &pieces{size: size}
	run := func() error {
		return c.alternate(func(stream Stream, stages [2]*stage) error { return lane(stream, stages, all) })
	}
	var others errgroup.Group
	for range min(mostLanes, runtime.GOMAXPROCS(0), size/StageSize) - 1 {
		others.Go(run)
	}
	return cmp.Or(run(), others.Wait())
}

// Upload copies any host memory to the device.
func (c *Context) Upload(dst uint64, src []byte) error {
	return c.inLanes(len(src), func(stream Stream, stages [2]*stage, all *pieces) error {
		for from, to := all.next(); from < to; from, to = all.next() {
			s := stages[0]
			if err := c.driver.awaitEvent(s.copied); err != nil {
				return err
			}
			if err := s.upload(stream, dst+uint64(from), copy(s.memory, src[from:to])); err != nil {
				return err
			}
			stages = [2]*stage{stages[1], s}
		}
		return nil
	})
}

// Download copies from the device to any host memory.
func (c *Context) Download(dst []byte, src uint64) error {
	return c.inLanes(len(dst), func(stream Stream, stages [2]*stage, all *pieces) error {
		var arriving []byte // the piece of dst that is on its way to the second stage
		for {
			from, to := all.next()
			if from < to {
				if err := stages[0].download(stream, src+uint64(from), to-from); err != nil {
					return err
				}
			}
			if err := c.driver.awaitEvent(stages[1].copied); err != nil {
				return err
			}
			if copy(arriving, stages[1].memory); from == to {
				return nil
			}
			arriving, stages = dst[from:to], [2]*stage{stages[1], stages[0]}
		}
	})
}

// Copy copies within the device.
func (c *Context) Copy(dst, src uint64, size int64) error {
	return c.Do(func(s Stream) error { return c.driver.copy(dst, src, size, s.handle) })
}

// Stage starts to copy from 1 to [StageSize] bytes of the device to pinned memory, and does not wait.
// poll returns nil until they are there. The caller keeps src until it has called release,
// and may use the pinned memory for as long.
func (c *Context) Stage(src uint64, size int) (poll func() ([]byte, error), release func(), err error) {
	if size < 1 || size > StageSize {
		return nil, nil, fmt.Errorf("cannot stage %d bytes at once", size)
	}
	s, err := c.stages.take(c.newStage)
	if err != nil {
		return nil, nil, err
	}
	stream, err := c.streams.take(c.driver.newStream)
	if err != nil {
		c.stages.put(s)
		return nil, nil, err
	}
	release = func() {
		if c.driver.awaitStream(stream) == nil { // otherwise the context is dead, and the next call says so
			c.stages.put(s)
			c.streams.put(stream)
		}
	}
	if err := s.download(Stream{c.driver, stream}, src, size); err != nil {
		release()
		return nil, nil, err
	}
	return func() ([]byte, error) {
		if done, err := c.driver.happened(s.copied); !done {
			return nil, err
		}
		return s.memory[:size], nil
	}, release, nil
}
