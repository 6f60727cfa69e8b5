package data

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// Post carries any amount of bytes from part to part, with labels of one type. Letters wait in stashes, so they count
// against the budget and may go to disk. They travel in rounds of bounded size, and never through rank 0.
//
// Executors call [Post.Send] in one reduction, rank 0 then calls [Post.Deliver], and executors [Post.Take] in the next.
type Post[L any] struct {
	exchange *exchange[Mail, posted[L]]
}

// Mail names the letters of one piece of work. It is plain data.
type Mail struct {
	Step StepID
	ID   int64
}

// Letter is some bytes that have arrived. Whoever takes it must free it.
type Letter[L any] struct {
	Label L
	*promise.Stash
}

type posted[L any] struct {
	Label L
	Bytes []byte
}

// NewPost registers a post, and so belongs in a package variable. Labels must hold no slices of over 256 bytes.
func NewPost[L any](name string) *Post[L] {
	send := func(ctx *promise.Context, part Part, m Mail) (items []addressed[posted[L]], more bool, err error) {
		const mostBytes, alignment = 16 << 20, 64
		letters, bytes, more := m.box(part).takeOutgoing(min(room(ctx)/(4*batchesInRoom), mostBytes), alignment)
		defer freeAll(letters)
		if len(letters) == 0 {
			return nil, false, nil
		}
		const arrayBytes = 64 << 10 // few sizes, so that the pool can use them again
		spare, err := promise.Alloc[byte](ctx, int(bytes/arrayBytes+1)*arrayBytes)
		for i := 0; i < len(letters) && err == nil; i++ {
			size := letters[i].bytes.Size()
			items = append(items, addressed[posted[L]]{letters[i].to, posted[L]{letters[i].label.(L), spare[:size]}})
			_, err = letters[i].bytes.ReadAt(spare[:size], 0)
			spare = spare[(size+alignment-1)/alignment*alignment:]
		}
		return items, more, err
	}
	p := new(Post[L])
	p.exchange = newExchange(name, send, func(ctx *promise.Context, part Part, m Mail, arrived posted[L]) error {
		return p.Send(ctx, m, part, part.Index, arrived.Label, arrived.Bytes)
	})
	return p
}

var lastMail atomic.Int64

// WithMail calls do with a new name for letters, and afterwards frees those that are left.
func (s *Step) WithMail(ctx context.Context, do func(Mail) error) error {
	m, parts := Mail{s.ID, lastMail.Add(1)}, s.Cluster.Parts()
	err := do(m)
	if _, dropErr := dropMail.Run(context.WithoutCancel(ctx), s.Cluster, m); err == nil {
		err = dropErr
	}
	if err == nil && parts != s.Cluster.Parts() { // letters were lost with the executor
		return errDropped
	}
	return err
}

var dropMail = NewBroadcast("data.dropMail", func(_ *promise.Context, _ Part, m Mail) error {
	dropMailboxes(func(other Mail) bool { return other == m })
	return nil
})

// Send posts a copy of some bytes from one part to another, or to itself. It is safe for concurrent use.
func (p *Post[L]) Send(ctx *promise.Context, m Mail, from Part, to int, label L, bytes []byte) error {
	stash, err := promise.NewStash(ctx, bytes)
	if err != nil {
		return err
	}
	box := m.box(from)
	box.mu.Lock()
	defer box.mu.Unlock()
	if to == from.Index {
		box.arrived = append(box.arrived, waiting{to, label, stash})
	} else {
		box.outgoing = append(box.outgoing, waiting{to, label, stash})
	}
	return nil
}

// Deliver takes all the letters that have been sent to their parts.
func (p *Post[L]) Deliver(ctx context.Context, c *Cluster, m Mail) (err error) {
	for more := c.Parts() > 1; more && err == nil; {
		// A round is short, and one that was cut off could leave letters behind.
		if more, err = p.exchange.run(context.WithoutCancel(ctx), c, m); err == nil {
			err = ctx.Err()
		}
	}
	return err
}

// Take returns the wanted ones of the letters that have come to a part, in any order. With a nil test, all are wanted.
func (p *Post[L]) Take(m Mail, part Part, wanted func(L) bool) (letters []Letter[L]) {
	box := m.box(part)
	box.mu.Lock()
	defer box.mu.Unlock()
	box.arrived = slices.DeleteFunc(box.arrived, func(w waiting) bool {
		label, own := w.label.(L)
		if own = own && (wanted == nil || wanted(label)); own {
			letters = append(letters, Letter[L]{label, w.bytes})
		}
		return own
	})
	return letters
}

// Keep has a part hold a value under a key until the mail is dropped, when free is called.
func (m Mail) Keep(part Part, key, value any, free func()) {
	box := m.box(part)
	box.mu.Lock()
	defer box.mu.Unlock()
	box.kept = append(box.kept, keptValue{key, value, free})
}

// Kept returns the latest value that a part holds under a key, or nil.
func (m Mail) Kept(part Part, key any) any {
	box := m.box(part)
	box.mu.Lock()
	defer box.mu.Unlock()
	for _, k := range slices.Backward(box.kept) {
		if k.key == key {
			return k.value
		}
	}
	return nil
}

// Read lends a letter's bytes to use, as values of a type that holds no pointers.
func Read[T, L any](l Letter[L], use func([]T) error) error {
	bytes, giveBack, err := l.Borrow()
	if err != nil {
		return err
	}
	defer giveBack()
	return use(slicex.View[T](bytes))
}

// Free frees some letters.
func Free[L any](letters []Letter[L]) {
	for _, l := range letters {
		l.Free()
	}
}

// Bytes returns the memory of some values that hold no pointers.
func Bytes[T any](values []T) []byte { return slicex.View[byte](values) }

// mailboxes has, by mailboxKey, the *mailbox of each of this process's executors.
var mailboxes sync.Map

type mailboxKey struct {
	Mail
	part Part
}

type mailbox struct {
	mu                sync.Mutex
	outgoing, arrived []waiting
	kept              []keptValue
}

type keptValue struct {
	key, value any
	free       func()
}

type waiting struct {
	to    int
	label any
	bytes *promise.Stash
}

func (m Mail) box(part Part) *mailbox {
	box, _ := mailboxes.LoadOrStore(mailboxKey{m, part}, new(mailbox))
	return box.(*mailbox)
}

// takeOutgoing returns the letters for one round, the bytes that they take when aligned, and whether any are left.
func (b *mailbox) takeOutgoing(most, alignment int64) (letters []waiting, bytes int64, more bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	count := 0
	for ; count < len(b.outgoing) && bytes < most; count++ {
		bytes += b.outgoing[count].bytes.Size() + alignment
	}
	letters, b.outgoing = b.outgoing[:count:count], b.outgoing[count:]
	return letters, bytes, len(b.outgoing) > 0
}

func freeAll(letters []waiting) {
	for _, w := range letters {
		w.bytes.Free()
	}
}

func dropMailboxes(stale func(Mail) bool) {
	for key := range mailboxes.Range {
		if !stale(key.(mailboxKey).Mail) {
			continue
		}
		if value, held := mailboxes.LoadAndDelete(key); held {
			box := value.(*mailbox)
			box.mu.Lock()
			freeAll(append(box.outgoing, box.arrived...))
			for _, k := range box.kept {
				k.free()
			}
			box.outgoing, box.arrived, box.kept = nil, nil, nil
			box.mu.Unlock()
		}
	}
}
