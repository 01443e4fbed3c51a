package scoring

import (
	"iter"
	"math/bits"
)

// An alarm is a push that was not clean in one scope. There can be several for
// each push, so it is kept small.
type alarm struct {
	// push is an index into the pushes as they were given.
	push           uint32
	sure, possible uint8
	findings       []Group
}

const blockSize = 64

// An alarmLog keeps alarms in blocks, so that growing copies nothing.
type alarmLog struct {
	blocks []*[blockSize]alarm
	size   int
}

func (l *alarmLog) add(push uint32, reading pushReading) {
	if l.size%blockSize == 0 {
		l.blocks = append(l.blocks, new([blockSize]alarm))
	}
	*l.at(l.size) = alarm{push, uint8(reading.alarms.size()), uint8(reading.mayAlarm.size()), reading.findings}
	l.size++
}

func (l *alarmLog) at(i int) *alarm { return &l.blocks[i/blockSize][i%blockSize] }

// withPlaces yields each alarm with the number of others whose push ranks before its own.
func (l *alarmLog) withPlaces(ranks []uint32) iter.Seq2[int, *alarm] {
	// A word has a bit for each of 64 ranks, and the number set in earlier words.
	type word struct {
		alarmed uint64
		earlier int
	}
	words := make([]word, len(ranks)/64+1)
	for i := range l.size {
		rank := ranks[l.at(i).push]
		words[rank/64].alarmed |= 1 << (rank % 64)
	}
	for i, w := range words[:len(words)-1] {
		words[i+1].earlier = words[i].earlier + bits.OnesCount64(w.alarmed)
	}
	return func(yield func(int, *alarm) bool) {
		for i := range l.size {
			rank := ranks[l.at(i).push]
			w := words[rank/64]
			if !yield(w.earlier+bits.OnesCount64(w.alarmed&(1<<(rank%64)-1)), l.at(i)) {
				return
			}
		}
	}
}
