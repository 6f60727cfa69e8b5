package data

import (
	"context"

	"github.com/oriel-hpc/oriel/data/kd"
	"github.com/oriel-hpc/oriel/runtime/promise"
)

// exchange lets every part send payloads to any other. They travel as the arrays of promises, in hops
// among at most radix executors, so no executor has many more neighbours than that and none passes through rank 0.
type exchange[Q, P any] struct {
	send    promise.Action[hop[Q, P], []bundle[P]]
	forward promise.Action[hop[Q, P], []bundle[P]]
	receive promise.Action[hop[Q, P], bool]
}

const radix = 16

// addressed is a payload on its way to a part.
type addressed[P any] struct {
	To      int
	Payload P
}

// bundle is what one executor passes to another in one hop.
type bundle[P any] struct {
	Items []addressed[P]
	More  bool // whether any of the senders behind it has more to send
}

type hop[Q, P any] struct {
	Part  Part
	Query promise.Promise[Q]
	From  []promise.Promise[bundle[P]]
	Among kd.Group // the parts that the payloads are for
}

// newExchange registers an exchange. receive may read a payload only until it returns.
func newExchange[Q, P any](name string,
	send func(*promise.Context, Part, Q) (items []addressed[P], more bool, err error),
	receive func(*promise.Context, Part, Q, P) error,
) *exchange[Q, P] {
	return &exchange[Q, P]{
		send: promise.Register(name, func(ctx *promise.Context, h hop[Q, P]) ([]bundle[P], error) {
			items, more, err := send(ctx, h.Part, h.Query.Value())
			return bundle[P]{items, more}.divide(h.Among), err
		}),
		forward: promise.Register(name+".forward", func(_ *promise.Context, h hop[Q, P]) ([]bundle[P], error) {
			return h.arrivals().divide(h.Among), nil
		}),
		receive: promise.Register(name+".receive", func(ctx *promise.Context, h hop[Q, P]) (bool, error) {
			all := h.arrivals()
			for _, item := range all.Items {
				if err := receive(ctx, h.Part, h.Query.Value(), item.Payload); err != nil {
					return false, err
				}
			}
			return all.More, nil
		}),
	}
}

func (h *hop[Q, P]) arrivals() (all bundle[P]) {
	for _, from := range h.From {
		b := from.Value()
		all = bundle[P]{append(all.Items, b.Items...), all.More || b.More}
	}
	return all
}

// subgroups cuts a group into at most radix nearly equal ones.
func subgroups(g kd.Group) []kd.Group {
	groups := make([]kd.Group, min(g.Len(), radix))
	for i := range groups {
		groups[i] = kd.Group{From: g.From + g.Len()*i/len(groups), To: g.From + g.Len()*(i+1)/len(groups)}
	}
	return groups
}

// divide returns a bundle for each of a group's subgroups.
func (b bundle[P]) divide(among kd.Group) (bundles []bundle[P]) {
	for _, group := range subgroups(among) {
		some := bundle[P]{More: b.More}
		for _, item := range b.Items {
			if group.From <= item.To && item.To < group.To {
				some.Items = append(some.Items, item)
			}
		}
		bundles = append(bundles, some)
	}
	return bundles
}

func (e *exchange[Q, P]) graph(g *promise.Graph, query promise.Promise[Q]) (more promise.Promise[bool]) {
	executors := g.Executors()
	inboxes := make([][]promise.Promise[bundle[P]], len(executors))
	takeInbox := func(part int, among kd.Group) hop[Q, P] {
		h := hop[Q, P]{Part{part, len(executors)}, query, inboxes[part], among}
		inboxes[part] = nil
		return h
	}
	var route func(among kd.Group, action promise.Action[hop[Q, P], []bundle[P]])
	route = func(among kd.Group, action promise.Action[hop[Q, P], []bundle[P]]) {
		groups, sent := subgroups(among), make([][]promise.Promise[bundle[P]], among.Len())
		for i := range sent {
			sent[i] = promise.Parts(g, action, takeInbox(among.From+i, among), len(groups), promise.On(executors[among.From+i]))
		}
		for n, group := range groups {
			for i := range sent {
				to := group.From + i%group.Len()
				inboxes[to] = append(inboxes[to], sent[i][n])
			}
			if group.Len() > 1 {
				route(group, e.forward)
			} else {
				more = promise.Exec(g, e.receive, takeInbox(group.From, group), promise.On(executors[group.From]))
			}
		}
	}
	route(kd.Group{To: len(executors)}, e.send)
	return more // every part has heard from all, and a replay ends only when all its tasks have
}

// run makes one round of the exchange, and reports whether any part has more to send.
func (e *exchange[Q, P]) run(ctx context.Context, c *Cluster, query Q) (more bool, err error) {
	return evaluate(ctx, c, e, e.graph, query)
}
