package coordinator

import (
	"slices"

	"github.com/oriel-hpc/oriel/runtime/wire"
)

const unknownNeedCost = 10_000_000

// need is where one piece of executor state is held, and how long it took to build. A nil need is held nowhere.
type need struct {
	cost    int64
	holders []holder
}

// holder is a rank that has built a need, or has tasks that are expected to.
type holder struct {
	rank  int32
	tasks int
	built bool
}

func (n *need) holdersOrNone() []holder {
	if n == nil {
		return nil
	}
	return n.holders
}

func (n *need) index(rank int32) int {
	return slices.IndexFunc(n.holdersOrNone(), func(h holder) bool { return h.rank == rank })
}

func (n *need) costAt(rank int32) int64 {
	switch {
	case n == nil:
		return unknownNeedCost
	case n.index(rank) >= 0:
		return 0
	}
	return n.cost
}

// updateHolder changes a rank's record for a need, and keeps only records that still say something.
func (c *Coordinator) updateHolder(key wire.ID, rank int32, update func(*need, *holder)) {
	n := c.needs[key]
	if n == nil {
		n = &need{cost: unknownNeedCost}
		c.needs[key] = n
	}
	i := n.index(rank)
	if i < 0 {
		i, n.holders = len(n.holders), append(n.holders, holder{rank: rank})
	}
	update(n, &n.holders[i])
	if h := n.holders[i]; !h.built && h.tasks == 0 {
		n.holders = slices.Delete(n.holders, i, i+1)
	}
	if len(n.holders) == 0 {
		delete(c.needs, key)
	}
}

func (c *Coordinator) expectNeeds(t *task) {
	for _, key := range t.needs {
		c.updateHolder(key, t.site.rank, func(_ *need, h *holder) { h.tasks++ })
	}
}

func (c *Coordinator) settleNeeds(t *task) {
	for _, key := range t.needs {
		c.updateHolder(key, t.site.rank, func(_ *need, h *holder) { h.tasks-- })
	}
}

func (c *Coordinator) needBuilt(s *site, key wire.ID, nanos int64) {
	c.updateHolder(key, s.rank, func(n *need, h *holder) { n.cost, h.built = nanos, true })
}

func (c *Coordinator) needEvicted(s *site, key wire.ID) {
	c.updateHolder(key, s.rank, func(_ *need, h *holder) { h.built = false })
}
