package waits

import (
	"github.com/oriel-hpc/oriel/internal/slicex"
	"github.com/oriel-hpc/oriel/trace"
)

// An Inbox gives the ranks of a block their notices, one rank after another. It reads each letter only as far as it
// must, so few notices are at hand at once. The zero value is ready to be opened.
type Inbox struct {
	blocks  Blocks
	first   int32
	letters []draft // by the sender's block: what is unread, and the last record read

	notices []notice
	next    []int32 // by notice: the one after it in its queue
	free    []int32 // notices that can be used again
	taken   []int32 // by the latest match
	byRank  []queue // for the ranks that are yet to come

	rank     int32
	channels map[channel]int32 // the index of each one's queue
	queues   []queue
	latest   [2]struct { // by kind; most messages are on the same channel as the one before
		channel
		queue int32
	}
}

// A queue is a list of notices. Its ends count from 1, so that the zero value is empty.
type queue struct{ head, tail int32 }

// Open replaces the contents by all the letters to a block.
func (in *Inbox) Open(blocks Blocks, block int, letters []Letter) {
	in.blocks, in.first, in.rank = blocks, int32(blocks.First(block)), trace.None
	in.letters, in.byRank = slicex.Cleared(in.letters, blocks.Len()), slicex.Cleared(in.byRank, blocks.Size)
	in.notices, in.next, in.free, in.taken = in.notices[:0], in.next[:0], in.free[:0], in.taken[:0]
	for _, letter := range letters {
		in.letters[letter.From].bytes = letter.Bytes
	}
}

func (in *Inbox) push(q *queue, i int32) {
	if in.next[i] = 0; q.head == 0 {
		q.head = i + 1
	} else {
		in.next[q.tail-1] = i + 1
	}
	q.tail = i + 1
}

func (in *Inbox) pop(q *queue) int32 {
	i := q.head - 1
	q.head = in.next[i]
	return i
}

// turnTo sorts a rank's notices by channel.
func (in *Inbox) turnTo(rank int32) {
	if in.channels == nil {
		in.channels = map[channel]int32{}
	}
	in.rank, in.channels, in.queues = rank, emptied(in.channels), in.queues[:0]
	in.latest[0].peer, in.latest[1].peer = trace.None, trace.None
	for waiting := &in.byRank[rank-in.first]; waiting.head != 0; {
		i := in.pop(waiting)
		in.enqueue(i)
	}
}

// enqueue takes a notice for the present rank.
func (in *Inbox) enqueue(i int32) {
	index := in.queueOf(in.notices[i].channel) // this may move the queues
	in.push(&in.queues[index], i)
}

func (in *Inbox) queueOf(c channel) int32 {
	latest := &in.latest[c.kind]
	if latest.channel != c {
		index, known := in.channels[c]
		if !known {
			index = int32(len(in.queues))
			in.channels[c], in.queues = index, append(in.queues, queue{})
		}
		latest.channel, latest.queue = c, index
	}
	return latest.queue
}

// read puts the next notice of a letter in its queue.
func (in *Inbox) read(letter *draft) {
	letter.bytes = letter.last.advance(letter.bytes)
	i := int32(len(in.notices))
	if n := len(in.free); n > 0 {
		i, in.free = in.free[n-1], in.free[:n-1]
	} else {
		in.notices, in.next = append(in.notices, notice{}), append(in.next, 0)
	}
	letter.last.get(&in.notices[i])
	if to := int32(letter.last[fieldTo]); to == in.rank {
		in.enqueue(i)
	} else {
		in.push(&in.byRank[to-in.first], i)
	}
}

// match finds the other end of each of a lap's messages: MPI pairs the n-th send on a channel with the n-th receive posted.
// The notices last until the next match.
func (in *Inbox) match(t *Timeline) {
	in.free, in.taken = append(in.free, in.taken...), in.taken[:0]
	if t.rank != in.rank {
		in.turnTo(t.rank)
	}
	for i := range t.exchanges {
		e := &t.exchanges[i]
		if e.kind != LateSender && e.kind != LateReceiver {
			continue
		}
		index := in.queueOf(channel{e.peer, e.comm, e.tag, int32(e.kind)})
		if in.queues[index].head == 0 {
			for letter := &in.letters[uint32(e.peer)/uint32(in.blocks.Size)]; in.queues[index].head == 0 && len(letter.bytes) > 0; {
				in.read(letter)
			}
		}
		if q := &in.queues[index]; q.head != 0 {
			e.match = in.pop(q)
			in.taken = append(in.taken, e.match)
		}
	}
}
