package promise

import (
	"fmt"
	"reflect"
	"slices"
	"sync"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

// Place is a rank, as seen by the program ([*Runtime]) or by an action ([*Context]).
type Place interface{ place() *engine }

func (rt *Runtime) place() *engine { return rt.engine }
func (c *Context) place() *engine  { return c.engine() }

// Topic is a named stream of messages. Each rank has its own reactions to it.
type Topic[T any] struct{ id wire.Action }

// NewTopic declares a topic.
func NewTopic[T any](name string) Topic[T] {
	codecOf[T]()
	a := &action{name: "topic " + name, signature: fmt.Sprintf("topic %s %v", name, reflect.TypeFor[T]())}
	declare(a)
	return Topic[T]{a.id}
}

// React calls f with each message published at this rank, until stop is called or the runtime closes.
func (t Topic[T]) React(at Place, f func(T)) (stop func()) {
	return at.place().topics.add(t.id, &reaction{f, func(data []byte) { f(unmarshal[T](data)) }})
}

// Publish runs this rank's reactions, in the order they were added, before it returns.
func (t Topic[T]) Publish(at Place, message T) {
	for _, r := range at.place().topics.reactionsTo(t.id) {
		r.direct.(func(T))(message)
	}
}

// PublishOn sends a copy of a message to be published at another rank, where the reactions run as callbacks do
// (see [Runtime.OnSettle]). Messages from one rank to another keep their order. Called from a reaction, it forwards a topic.
//
// It waits while that rank's reactions are far behind. It fails if the calling task is cancelled meanwhile,
// if they take no message for a minute, or with [ErrLost] if the rank is lost.
func (t Topic[T]) PublishOn(at Place, rank int, message T) error {
	e := at.place()
	if ranks := len(e.net.Peers()); rank < 0 || rank >= ranks {
		return fmt.Errorf("a message was sent to rank %d, but the ranks are 0 to %d", rank, ranks-1)
	}
	data, err := marshal(message)
	if err != nil {
		return err
	}
	sender, _ := at.(*Context)
	return e.sendMessage(sender, rank, t.id, data)
}

// AwaitReactions returns when the reactions to all the messages that have reached rank 0 have run. Those that a task
// sent come before its outcome does. A reaction or a callback must not call it.
func (rt *Runtime) AwaitReactions() { rt.notices.Wait() }

type reaction struct {
	direct  any // a func(T)
	encoded func([]byte)
}

// topics is one rank's reactions.
type topics struct {
	mu        sync.Mutex
	reactions map[wire.Action][]*reaction // the slices are replaced, never changed
}

func (t *topics) add(topic wire.Action, r *reaction) (remove func()) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.reactions == nil {
		t.reactions = map[wire.Action][]*reaction{}
	}
	t.reactions[topic] = append(slices.Clip(t.reactions[topic]), r)
	return func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.reactions[topic] = slices.DeleteFunc(slices.Clone(t.reactions[topic]), func(other *reaction) bool { return other == r })
	}
}

func (t *topics) reactionsTo(topic wire.Action) []*reaction {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.reactions[topic]
}

func (t *topics) deliver(topic wire.Action, data []byte) {
	for _, r := range t.reactionsTo(topic) {
		r.encoded(data)
	}
}
